#include "compiler/schedule/reorder/model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/contraction.h"
#include "compiler/schedule/nests/reshape.h"

namespace synapse::loops {
namespace {

constexpr double kTiles = 32;
constexpr double kStorePorts = 10;
constexpr double kWordsInCycle = 8;
constexpr std::int64_t kScratchpadWords = 1 << 16;
constexpr double kResidentLaunch = 100;
constexpr double kLaunchThroughMemory = 300;
/// For an element on a diagonal, in the square blocks that move the fewest words.
constexpr double kMostCyclesForAnElement = 12;

double points(const isl::set& set) { return static_cast<double>(ir::count_points(set)); }

double arithmetic(const ir::Statement& statement) {
  const auto count =
      std::ranges::count_if(statement.ops, [](const ir::Op& op) { return !op.operands.empty(); });
  return std::max(1.0, 0.75 * static_cast<double>(count));
}

bool fits_scratchpad(const ir::Kernel& kernel) {
  std::int64_t words = 0;
  for (const ir::Buffer& buffer : kernel.buffers)
    words += ir::element_count(ir::static_shape(buffer));
  return words <= kScratchpadWords;
}

std::vector<ir::Access> all_accesses(const ir::Statement& statement) {
  std::vector<ir::Access> accesses = needed_reads(statement, std::nullopt);
  accesses.push_back(statement.target);
  return accesses;
}

/// Any other subscript would need all that it may reach in the scratchpad.
bool has_only_streams(const ir::Statement& statement) {
  return std::ranges::all_of(all_accesses(statement), [&](const ir::Access& access) {
    return std::ranges::all_of(access.subscripts, [&](const ir::Subscript& subscript) {
      return to_affine(*subscript.affine, statement.domain).has_value();
    });
  });
}

isl::map equal_in(const isl::map& pairs, int loop) {
  return isl::manage(isl_map_equate(pairs.copy(), isl_dim_in, loop, isl_dim_out, loop));
}

/// The iterations of one launch that touch an element which either writes.
isl::map conflicts(const ir::Kernel& kernel, const Nest& nest) {
  const isl::set any = iterations(nest.loops).space().universe_set();
  isl::map pairs = isl::map::empty(any.identity().space());
  const auto cells = [&](const ir::Statement& statement, const ir::Access& access) {
    return isl::manage(isl_map_reset_tuple_id(
        ir::access_relation(kernel, statement, access).release(), isl_dim_in));
  };
  for (const ir::Statement& writer : nest.statements) {
    for (const ir::Statement& other : nest.statements) {
      for (const ir::Access& access : all_accesses(other)) {
        if (access.buffer == writer.target.buffer)
          pairs =
              pairs.unite(cells(writer, writer.target).apply_range(cells(other, access).reverse()));
      }
    }
  }
  for (int loop = 0; loop < nest.shared; ++loop) pairs = equal_in(pairs, loop);
  return pairs;
}

/// About how many iterations may run side by side.
double width(const ir::Kernel& kernel, const Nest& nest, const std::vector<double>& extents) {
  const isl::map pairs = conflicts(kernel, nest);
  const int inner = fastest_loop(nest.loops);
  isl::map in_pass = pairs;
  double side_by_side = 1;
  for (int loop = nest.shared; loop <= inner; ++loop) {
    const isl::map& relevant = loop == inner ? in_pass : pairs;
    if (relevant.is_subset(equal_in(relevant, loop))) side_by_side *= extents[loop];
    in_pass = equal_in(in_pass, loop);
  }
  return side_by_side;
}

/// Whether it gets a dataflow, once any scale or sign has been taken out of its factors.
bool is_product(const ir::Kernel& kernel, Nest nest) {
  ir::Statement& statement = nest.statements[0];
  const std::optional<Accumulation> sum = find_accumulation(statement);
  if (!sum || std::ssize(nest.loops) < nest.shared + 3) return false;
  const ir::Op product = statement.ops[sum->addends[0].op];
  if (product.kind != ir::OpKind::Mul) return false;
  const int first = static_cast<int>(statement.ops.size());
  for (const int factor : product.operands) {
    ir::Statement part = statement;
    part.value = factor;
    const std::vector<ir::Access> reads = needed_reads(part, std::nullopt);
    if (reads.empty()) return false;
    const auto rank = [](const ir::Access& read) { return read.subscripts.size(); };
    statement.ops.push_back({.kind = ir::OpKind::Read,
                             .type = product.type,
                             .access = std::ranges::max(reads, {}, rank)});
  }
  statement.ops.push_back(
      {.kind = ir::OpKind::Read, .type = product.type, .access = statement.target});
  statement.ops.push_back({ir::OpKind::Mul, product.type, {first, first + 1}});
  statement.ops.push_back({ir::OpKind::Add, product.type, {first + 2, first + 3}});
  statement.value = first + 4;
  return find_any_contraction(kernel, nest).has_value();
}

/// To move the boxes of a launch with those extents.
double transfer_cycles(const Nest& nest, const std::vector<double>& extents) {
  std::map<std::vector<std::int64_t>, double> by_motion;
  for (const ir::Statement& statement : nest.statements) {
    const std::vector<ir::Access> accesses = all_accesses(statement);
    for (const ir::Access& access : accesses) {
      std::vector<std::int64_t> motion{access.buffer, &access == &accesses.back() ? 1 : 0};
      std::vector<double> used(extents.size(), 1);
      double rows = 1;
      double run = 1;
      for (const ir::Subscript& subscript : access.subscripts) {
        const Affine affine = to_affine(*subscript.affine, statement.domain).value_or(Affine{});
        rows *= std::exchange(run, 1);
        for (int loop = nest.shared; loop < std::ssize(extents); ++loop) {
          motion.push_back(affine.coefficient(loop));
          run += std::abs(static_cast<double>(motion.back())) * (extents[loop] - 1);
          if (motion.back() != 0) used[loop] = extents[loop];
        }
      }
      const double elements = std::reduce(used.begin(), used.end(), 1.0, std::multiplies());
      by_motion[motion] =
          std::min(rows * std::ceil(run / kWordsInCycle), kMostCyclesForAnElement * elements);
    }
  }
  double total = 0;
  for (const auto& [motion, cycles] : by_motion) total += cycles;
  return total;
}

}  // namespace

double ideal_cycles(const ir::Statement& statement, const isl::set& instances) {
  return arithmetic(statement) * points(instances) / kTiles;
}

double launch_overhead(const ir::Kernel& kernel) {
  return fits_scratchpad(kernel) ? kResidentLaunch : kLaunchThroughMemory;
}

double likely_cycles(const ir::Kernel& kernel, const Nest& nest) {
  if (!std::ranges::all_of(nest.statements, has_only_streams))
    return std::numeric_limits<double>::infinity();
  const Nest boxed = in_box(nest);
  std::vector<double> extents = middle(boxed.loops);
  for (double& extent : extents) extent = 2 * extent + 1;
  double work = 0;
  double ideal = 0;
  double operations = 0;
  isl::set launched = isl::set::empty(leading(iterations(nest.loops), nest.shared).space());
  for (const ir::Statement& statement : nest.statements) {
    work = std::max(work, points(statement.domain));
    ideal += ideal_cycles(statement, statement.domain);
    operations += arithmetic(statement);
    launched = launched.unite(
        isl::manage(isl_set_reset_tuple_id(leading(statement.domain, nest.shared).release())));
  }
  const double launches = points(launched);
  const auto stores = static_cast<double>(nest.statements.size());
  const bool only_adds =
      stores == 1 && find_accumulation(nest.statements[0]) &&
      std::ranges::count(needed_reads(nest.statements[0], find_accumulation(nest.statements[0])),
                         nest.statements[0].target.buffer, &ir::Access::buffer) == 0;
  const double recurrence = only_adds ? 1 : 2 + operations;
  const double unrolled = std::max(
      {ideal, work * stores / kStorePorts, work * recurrence / width(kernel, boxed, extents)});
  const double compute = is_product(kernel, boxed) ? work / kTiles : unrolled;
  const double transfer = fits_scratchpad(kernel) ? 0
                                                  : transfer_cycles(boxed, extents) * work /
                                                        trip_count(boxed.loops, nest.shared);
  return launches * launch_overhead(kernel) + std::max(compute, transfer);
}

}  // namespace synapse::loops
