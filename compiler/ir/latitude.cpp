#include "compiler/ir/latitude.h"

#include <algorithm>

#include "compiler/ir/sums.h"

namespace synapse::ir {

bool Latitude::frees_sum(const Kernel& kernel, const Statement& statement) const {
  const auto is_product = [](const Op& op) { return op.kind == OpKind::Mul && is_float(op.type); };
  return (regrouped.contains(kernel.buffers[statement.target.buffer].name) ||
          (contracted && std::ranges::any_of(statement.ops, is_product))) &&
         sums_floats(statement);
}

int Latitude::units_off(const Op& op) const {
  using enum OpKind;
  if (!is_float(op.type)) return 0;
  if (op.kind == Mul) return contracted ? 2 : 0;
  const bool is_exact = op.kind < Exp || op.kind == Sqrt || op.kind == Floor || op.kind == Ceil;
  return approximated && !is_exact ? 4 : 0;
}

bool Latitude::frees(const Kernel& kernel, const Statement& statement) const {
  return frees_sum(kernel, statement) ||
         std::ranges::any_of(statement.ops, [&](const Op& op) { return units_off(op) > 0; });
}

}  // namespace synapse::ir
