#include "compiler/passes/factors.h"

#include <algorithm>
#include <array>

#include "compiler/ir/access.h"
#include "compiler/ir/query.h"
#include "compiler/passes/cut.h"
#include "compiler/passes/helpers.h"
#include "compiler/passes/loop_box.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/affine.h"
#include "compiler/schedule/nests/contraction.h"

namespace synapse::compiler {
namespace {

using ir::OpKind;

/// A factor is worth a pass of its own only if each of its values is used this often.
constexpr double kLeastUses = 12;

/// The loops that the operation's value moves with, if it comes from affine reads and constants.
std::optional<LoopSet> loops_of(const ir::Statement& statement, const LoopBox& box, int op) {
  ir::Statement value = statement;
  value.value = op;
  LoopSet all(box.rank());
  for (const ir::Op& part : without_repeats(value).ops) {
    const std::optional<LoopSet> used = box.loops_of(part.access);
    if (!used || part.kind == OpKind::Index) return std::nullopt;
    for (int loop = 0; loop < box.rank(); ++loop) all[loop] = all[loop] || (*used)[loop];
  }
  return all;
}

/// From each instance to the first one with the same values of those loops.
isl::map first_users(const isl::set& domain, const LoopSet& used) {
  isl::map alike = isl::manage(isl_map_from_domain_and_range(domain.copy(), domain.copy()));
  for (int loop = 0; loop < std::ssize(used); ++loop) {
    if (used[loop])
      alike = isl::manage(isl_map_equate(alike.release(), isl_dim_in, loop, isl_dim_out, loop));
  }
  return alike.lexmin();
}

double uses_of_each(const isl::set& domain, const LoopSet& used) {
  return static_cast<double>(ir::count_points(domain)) /
         static_cast<double>(ir::count_points(first_users(domain, used).range()));
}

/// Whether the first user of each of the operation's values runs first, and nothing writes what it
/// read before the last one has run.
bool keeps_its_values(const ir::Kernel& kernel, ir::Statement value, int op, const LoopSet& used) {
  value.value = op;
  const isl::set& own = value.domain;
  const isl::union_map users = first_users(own, used).reverse();
  if (!users.subtract(own.identity()).is_subset(precedes(kernel, own, own))) return false;
  for (const ir::Access& read : loops::needed_reads(value, std::nullopt)) {
    const isl::union_map cells = ir::access_relation(kernel, value, read);
    for (const ir::Statement& writer : kernel.statements) {
      if (writer.target.buffer != read.buffer) continue;
      const isl::union_map later_writes =
          cells.apply_range(ir::access_relation(kernel, writer, writer.target).reverse())
              .intersect_domain(users.domain())
              .intersect(precedes(kernel, own, writer.domain).unite(own.identity()));
      if (!later_writes.apply_range(precedes(kernel, writer.domain, own)).is_disjoint(users))
        return false;
    }
  }
  return true;
}

/// Adds the statement that stores the operation's values, and returns the read of them.
ir::Op hoist(ir::Kernel& kernel, ir::Statement helper, const LoopSet& used, const std::string& name,
             std::vector<ir::Statement>& helpers) {
  std::vector<int> kept;
  for (int loop = 0; loop < std::ssize(used); ++loop) {
    if (used[loop]) kept.push_back(loop);
  }
  const ir::Type type = helper.ops[helper.value].type;
  helper.target = add_temporary(kernel, name + "_values", type, helper.domain, kept);
  helpers.push_back(
      renamed(without_repeats(helper), name, first_users(helper.domain, used).range().coalesce()));
  return {.kind = OpKind::Read, .type = type, .access = helper.target};
}

/// Whether the bounds give all the sums of a launch the same terms, as the dataflows need.
bool has_even_sums(const isl::set& domain, const LoopSet& outputs,
                   const std::array<LoopSet, 2>& used) {
  const std::vector<isl::basic_set> parts = loops::convex_parts(domain);
  const auto keeps_sums_whole = [&](const auto& constraint) {
    const std::optional<loops::Affine> bound = loops::to_affine(constraint.value);
    if (!bound) return false;
    bool bounds_output = false;
    bool bounds_sum = false;
    for (std::size_t loop = 0; loop < outputs.size(); ++loop) {
      if (bound->coefficient(loop) == 0) continue;
      bounds_sum |= !outputs[loop];
      bounds_output |= outputs[loop] && used[0][loop] != used[1][loop];
    }
    return !bounds_output || !bounds_sum;
  };
  return parts.size() == 1 && std::ranges::all_of(loops::constraints(parts[0]), keeps_sums_whole);
}

}  // namespace

void hoist_factors(ir::Kernel& kernel, int statement, const std::string& prefix) {
  ir::Statement whole = kernel.statements[statement];
  const auto sum = loops::find_accumulation(whole);
  if (!sum || whole.condition || sum->choice || sum->addends.size() != 1) return;
  const auto [at, negated] = sum->addends[0];
  const ir::Op product = whole.ops[at];
  if (product.kind != OpKind::Mul ||
      (product.type != ir::Type::I32 && product.type != ir::Type::F32))
    return;
  std::array<int, 2> factors = {product.operands[0], product.operands[1]};
  std::array<bool, 2> is_hoisted = {!loops::widened_read(whole, factors[0]),
                                    !loops::widened_read(whole, factors[1])};
  const LoopBox box(whole.domain);
  if ((!negated && !is_hoisted[0] && !is_hoisted[1]) || whole.domain.is_empty()) return;

  const std::optional<LoopSet> outputs = box.loops_of(whole.target);
  if (!outputs || uses_of_each(whole.domain, *outputs) < kLeastUses) return;
  std::array<LoopSet, 2> used;
  std::array<double, 2> reuse{};
  for (int side = 0; side < 2; ++side) {
    const std::optional<LoopSet> loops = loops_of(whole, box, factors[side]);
    if (!loops) return;
    used[side] = *loops;
    reuse[side] = uses_of_each(whole.domain, used[side]);
  }
  if (std::ranges::min(reuse) < kLeastUses || !has_even_sums(whole.domain, *outputs, used)) return;

  const auto append = [&](ir::Op op) {
    whole.ops.push_back(std::move(op));
    return static_cast<int>(whole.ops.size()) - 1;
  };
  if (negated) {
    const int side = is_hoisted[0] != is_hoisted[1] ? is_hoisted[1] : reuse[1] > reuse[0];
    factors[side] = append({OpKind::Neg, product.type, {factors[side]}});
    is_hoisted[side] = true;
  }
  for (int side = 0; side < 2; ++side) {
    if (is_hoisted[side] && !keeps_its_values(kernel, whole, factors[side], used[side])) return;
  }
  std::vector<ir::Statement> helpers;
  for (int side = 0; side < 2; ++side) {
    if (!is_hoisted[side]) continue;
    whole.value = factors[side];
    factors[side] =
        append(hoist(kernel, whole, used[side], prefix + (side == 0 ? "left" : "right"), helpers));
  }
  const int old = append({.kind = OpKind::Read, .type = product.type, .access = whole.target});
  const int term = append({OpKind::Mul, product.type, {factors[0], factors[1]}});
  whole.value = append({OpKind::Add, product.type, {old, term}});
  kernel.statements[statement] = without_repeats(whole);
  add_helpers(kernel, statement, helpers);
}

}  // namespace synapse::compiler
