#include "compiler/passes/factors.h"

#include <algorithm>
#include <array>

#include "compiler/passes/cut.h"
#include "compiler/passes/helpers.h"
#include "compiler/passes/loop_box.h"
#include "compiler/schedule/nests/accumulation.h"
#include "compiler/schedule/nests/contraction.h"

namespace synapse::compiler {
namespace {

using ir::OpKind;

/// A factor is worth a pass of its own only if each of its values is used this often.
constexpr std::int64_t kLeastUses = 16;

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

/// Adds the statement that stores the operation's values, and returns the read of them.
ir::Op hoist(ir::Kernel& kernel, ir::Statement helper, const LoopSet& used, const std::string& name,
             std::vector<ir::Statement>& helpers) {
  const LoopBox box(helper.domain);
  std::vector<int> kept;
  for (int loop = 0; loop < box.rank(); ++loop) {
    if (used[loop]) kept.push_back(loop);
  }
  const ir::Type type = helper.ops[helper.value].type;
  helper.target = add_temporary(kernel, name + "_values", type, helper.domain, kept);
  helpers.push_back(
      renamed(without_repeats(helper), name, box.fixed([&](int loop) { return !used[loop]; })));
  return {.kind = OpKind::Read, .type = type, .access = helper.target};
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
  if ((!negated && !is_hoisted[0] && !is_hoisted[1]) || !box.is_whole()) return;

  const std::optional<LoopSet> outputs = box.loops_of(whole.target);
  if (!outputs || box.volume([&](int loop) { return !(*outputs)[loop]; }) < kLeastUses) return;
  std::array<LoopSet, 2> used;
  std::array<std::int64_t, 2> reuse{};
  for (int side = 0; side < 2; ++side) {
    const std::optional<LoopSet> loops = loops_of(whole, box, factors[side]);
    if (!loops) return;
    used[side] = *loops;
    reuse[side] = box.volume([&](int loop) { return !used[side][loop]; });
  }
  if (std::ranges::min(reuse) < kLeastUses ||
      !reads_undisturbed(kernel, whole, loops::needed_reads(whole, sum)))
    return;

  const auto append = [&](ir::Op op) {
    whole.ops.push_back(std::move(op));
    return static_cast<int>(whole.ops.size()) - 1;
  };
  if (negated) {
    const int side = is_hoisted[0] != is_hoisted[1] ? is_hoisted[1] : reuse[1] > reuse[0];
    factors[side] = append({OpKind::Neg, product.type, {factors[side]}});
    is_hoisted[side] = true;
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
