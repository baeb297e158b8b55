#include "compiler/schedule/search/serial.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/backend/array/tree_reader.h"
#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/schedule/search/nest_search.h"
#include "compiler/schedule/search/pieces.h"
#include "compiler/schedule/search/slices.h"
#include "compiler/schedule/search/transfers.h"

namespace synapse::compiler {
namespace {

using loops::Nest;
using loops::Serial;

/// Whether every nest stands in the innermost of the loops, so that each block launches them all.
bool is_perfect(const Serial& serial) {
  const auto* inner = std::get_if<Serial>(&serial.body[0].content);
  if (inner != nullptr) return serial.body.size() == 1 && is_perfect(*inner);
  return std::ranges::all_of(serial.body, [](const loops::Item& item) {
    return std::holds_alternative<Nest>(item.content);
  });
}

bool accesses_buffer(const ir::Statement& statement, int buffer) {
  return statement.target.buffer == buffer ||
         std::ranges::any_of(statement.ops, [&](const ir::Op& op) {
           return op.kind == ir::OpKind::Read && op.access.buffer == buffer;
         });
}

/// The mark that keeps a temporary out of main memory, if each of its elements lives within one
/// iteration of the nests' first `depth` loops.
std::optional<std::string> storage_mark(const ir::Kernel& kernel, int buffer,
                                        std::span<const ScheduledNest> nests, int depth) {
  const isl::union_set cells = ir::elements(kernel.buffers[buffer]);
  isl::union_map iterations = isl::union_map::empty(poly::context());  // From elements.
  isl::union_set written = isl::union_set::empty(poly::context());
  std::set<std::string> inside;
  bool reads_its_zeros = false;
  for (const ScheduledNest& nest : nests) {
    const isl::union_set earlier = written;
    for (const ir::Statement& statement : nest.statements) {
      inside.insert(statement.name);
      const ir::Accesses own = ir::accesses(kernel, statement);
      poly::Members outer;
      for (int loop = 0; loop < depth; ++loop)
        outer.emplace_back(poly::index(statement.domain, loop));
      iterations = iterations.unite(own.reads.unite(own.may_writes)
                                        .intersect_range(cells)
                                        .reverse()
                                        .apply_range(poly::iterations(statement.domain, outer)));
      reads_its_zeros |= !own.reads.range().intersect(cells).is_subset(earlier);
      written = written.unite(own.must_writes.range());
    }
  }
  const bool escapes = std::ranges::any_of(kernel.statements, [&](const ir::Statement& statement) {
    return !inside.contains(statement.name) && accesses_buffer(statement, buffer);
  });
  if (escapes || iterations.is_empty() || !iterations.is_single_valued()) return std::nullopt;
  // Over several iterations, an earlier nest's write may still come after the read.
  const bool local = !reads_its_zeros && depth == nests[0].program.shared;
  return std::string(local ? codegen::kLocalMark : codegen::kDiscardedMark) +
         kernel.buffers[buffer].name;
}

class SerialScheduler {
 public:
  SerialScheduler(const ir::Kernel& kernel, const Target& target)
      : kernel_(kernel), target_(target) {}

  /// A nest that does not map gives way to its pieces.
  OrRefusal<void> map_nests(std::vector<loops::Item>& body) {
    std::vector<loops::Item> items = std::exchange(body, {});
    for (loops::Item& item : items) {
      const auto* nest = std::get_if<Nest>(&item.content);
      OrRefusal<void> mapped;
      if (nest == nullptr) {
        mapped = map_nests(std::get<Serial>(item.content).body);
      } else if (nest->is_transfer()) {
        has_transfer_ = true;
      } else if (OrRefusal<ChosenNest> chosen = choose_loops(kernel_, *nest, target_)) {
        chosen_.emplace(nest->name, *std::move(chosen));
      } else {
        std::vector<loops::Item> pieces = in_pieces(kernel_, *nest, target_);
        mapped = pieces.empty() ? pass_on(chosen) : map_nests(pieces);
        std::ranges::move(pieces, std::back_inserter(body));
        if (mapped) continue;
      }
      if (!mapped) return mapped;
      body.push_back(std::move(item));
    }
    return {};
  }

  /// `depth` serial loops stand around this one.
  OrRefusal<ArraySchedule> schedule(const Serial& serial, int depth) const {
    if (has_transfer_) return through_main_memory(serial, depth);
    std::optional<Refusal> slices_do_not_fit;
    if (target_.options.schedule && is_perfect(serial)) {
      ArraySchedule streamed = launches(serial, depth);
      const bool has_slices = mark_temporaries(streamed, streamed.nests[0].program.shared);
      OrRefusal<ArraySchedule> fitted = as_region(std::move(streamed), codegen::kBlocksMark, depth);
      if (fitted) return fitted;
      if (has_slices) slices_do_not_fit = fitted.error();
    }
    if (depth == 0) {
      ArraySchedule resident = launches(serial, depth);
      if (target_.options.schedule) mark_temporaries(resident, 0);
      if (auto fitted = as_region(std::move(resident), codegen::kResidentMark, depth))
        return fitted;
    }
    if (slices_do_not_fit) return tl::unexpected(*slices_do_not_fit);
    return through_main_memory(serial, depth);
  }

 private:
  /// The loop as it stands, with one launch for each nest.
  ArraySchedule launches(const Serial& serial, int depth) const {
    ArraySchedule body;
    for (const loops::Item& item : serial.body) {
      if (const auto* nest = std::get_if<Nest>(&item.content)) {
        const ChosenNest& chosen = chosen_.at(nest->name);
        // An output-stationary store has no range to spare for a buffer that is also read.
        const bool is_stationary = chosen.alone && !chosen.alone->program.dataflow.empty() &&
                                   chosen.alone->program.dataflow != "os";
        const NestProgram& program = is_stationary ? chosen.alone->program : chosen.programs[0];
        body.append({in_serial_loops(nest->shared, program.shared, launch_tree(program)),
                     {{program, chosen.nest->statements}}});
      } else {
        body.append(launches(std::get<Serial>(item.content), depth + 1));
      }
    }
    body.tree = in_serial_loops(depth, depth + 1, std::move(body.tree));
    return body;
  }

  /// Returns whether any temporary lives within one iteration of the first `depth` loops.
  bool mark_temporaries(ArraySchedule& schedule, int depth) const {
    bool any = false;
    for (int buffer = 0; buffer < std::ssize(kernel_.buffers); ++buffer) {
      if (kernel_.buffers[buffer].role != ir::Buffer::Role::Temporary) continue;
      if (const auto label = storage_mark(kernel_, buffer, schedule.nests, depth)) {
        schedule.tree = poly::mark(*label, std::move(schedule.tree));
        any = true;
      }
    }
    return any;
  }

  OrRefusal<ArraySchedule> as_region(ArraySchedule schedule, std::string_view mark,
                                     int depth) const {
    schedule.tree = poly::mark(std::string(mark), std::move(schedule.tree));
    OrRefusal<void> runs = target_.generate(schedule, depth).map([](const auto&) {});
    for (const ScheduledNest& nest : schedule.nests) {
      if (runs) runs = check_dependences(kernel_, {launch_tree(nest.program), {nest}});
    }
    target_.explain(schedule.nests.back().program.program().name, "its serial loops as \"{}\": {}",
                    mark, runs ? "taken" : "refused: " + runs.error().reason);
    return runs.map([&] { return std::move(schedule); });
  }

  OrRefusal<ArraySchedule> in_own_blocks(const Nest& nest) const {
    if (nest.is_transfer()) return schedule_transfer(kernel_, nest, target_);
    const ChosenNest& chosen = chosen_.at(nest.name);
    if (!chosen.alone) return schedule_in_slices(kernel_, nest, chosen.alone.error(), target_);
    return chosen.in_own_blocks(nest.shared);
  }

  OrRefusal<ArraySchedule> through_main_memory(const Serial& serial, int depth) const {
    ArraySchedule body;
    for (const loops::Item& item : serial.body) {
      const auto* nest = std::get_if<Nest>(&item.content);
      OrRefusal<ArraySchedule> own = nest != nullptr
                                         ? in_own_blocks(*nest)
                                         : schedule(std::get<Serial>(item.content), depth + 1);
      if (!own) return own;
      body.append(*std::move(own));
    }
    body.tree = in_serial_loops(depth, depth + 1, std::move(body.tree));
    return body;
  }

  const ir::Kernel& kernel_;
  const Target& target_;
  std::map<std::string, ChosenNest> chosen_;
  bool has_transfer_ = false;  ///< The DMA takes its list from main memory.
};

}  // namespace

OrRefusal<ArraySchedule> schedule_serial(const ir::Kernel& kernel, const Serial& serial,
                                         const Target& target) {
  SerialScheduler scheduler(kernel, target);
  Serial mapped = serial;
  return scheduler.map_nests(mapped.body).and_then([&] { return scheduler.schedule(mapped, 0); });
}

}  // namespace synapse::compiler
