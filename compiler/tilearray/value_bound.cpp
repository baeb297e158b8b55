#include "compiler/tilearray/value_bound.h"

#include <algorithm>

namespace synapse::tilearray {
namespace {

/// As unsigned words, the negative values begin here.
constexpr std::int64_t kUnbounded = std::int64_t{1} << 31;
/// Deep enough for an index into any tensor, and shared operands cannot make the walk slow.
constexpr int kBoundDepth = 10;

std::int64_t bound_within(const Program& program, const Operand& operand, int depth) {
  if (operand.kind == Operand::Kind::Constant)
    return std::min<std::int64_t>(operand.bits, kUnbounded);
  if (operand.kind != Operand::Kind::Value || operand.distance != 0 || depth == 0)
    return kUnbounded;
  const Node& node = program.node(operand.node);
  if (node.kind != Node::Kind::Compute || node.initial.kind != Operand::Kind::None)
    return kUnbounded;
  const auto of = [&](int at) { return bound_within(program, node.operands[at], depth - 1); };
  switch (node.opcode) {
    case arch::Opcode::Mov:
      return of(0);
    case arch::Opcode::And:
    case arch::Opcode::Umin:
      return std::min(of(0), of(1));
    case arch::Opcode::Add:
      return std::min(of(0) + of(1), kUnbounded);
    case arch::Opcode::Mul:
      return std::min(of(0) * of(1), kUnbounded);
    case arch::Opcode::Mac:
      return std::min(of(0) + of(1) * of(2), kUnbounded);
    default:
      return kUnbounded;
  }
}

}  // namespace

std::optional<std::int64_t> value_bound(const Program& program, const Operand& operand) {
  const std::int64_t bound = bound_within(program, operand, kBoundDepth);
  return bound < kUnbounded ? std::optional(bound) : std::nullopt;
}

}  // namespace synapse::tilearray
