#include "compiler/tilearray/lowering/arithmetic.h"

#include <algorithm>

#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::loops {
namespace {

using arch::Opcode;
using ir::OpKind;
using ir::Type;

constexpr std::int64_t kSignBit = 0x80000000;

/// How an integer operation reads narrow operands.
enum class Reads : std::uint8_t { Any, Signed, Unsigned };

struct Rule {
  OpKind kind;
  Opcode integer;
  Opcode real = Opcode::Nop;
  Reads reads = Reads::Any;
  bool overflows = false;  ///< A narrow result must be wrapped.
};

constexpr Rule kRules[] = {
    {OpKind::Add, Opcode::Add, Opcode::Fadd, Reads::Any, true},
    {OpKind::Sub, Opcode::Sub, Opcode::Fsub, Reads::Any, true},
    {OpKind::Mul, Opcode::Mul, Opcode::Fmul, Reads::Any, true},
    {OpKind::Div, Opcode::Div, Opcode::Fdiv, Reads::Signed, true},
    {OpKind::Rem, Opcode::Rem, Opcode::Nop, Reads::Signed},
    {OpKind::Udiv, Opcode::Udiv, Opcode::Nop, Reads::Unsigned, true},
    {OpKind::Urem, Opcode::Urem, Opcode::Nop, Reads::Unsigned, true},
    {OpKind::Min, Opcode::Min, Opcode::Fmin, Reads::Signed},
    {OpKind::Max, Opcode::Max, Opcode::Fmax, Reads::Signed},
    {OpKind::Umin, Opcode::Umin},
    {OpKind::Umax, Opcode::Umax},
    {OpKind::MinNum, Opcode::Nop, Opcode::Fminnum},
    {OpKind::MaxNum, Opcode::Nop, Opcode::Fmaxnum},
    {OpKind::And, Opcode::And},
    {OpKind::Or, Opcode::Or},
    {OpKind::Xor, Opcode::Xor},
    {OpKind::Shl, Opcode::Shl, Opcode::Nop, Reads::Signed, true},
    {OpKind::Lshr, Opcode::Lshr, Opcode::Nop, Reads::Unsigned, true},
    {OpKind::Ashr, Opcode::Ashr, Opcode::Nop, Reads::Signed},
    {OpKind::Eq, Opcode::Eq, Opcode::Feq},
    {OpKind::Ne, Opcode::Ne, Opcode::Fne},
    {OpKind::Lt, Opcode::Lt, Opcode::Flt, Reads::Signed},
    {OpKind::Le, Opcode::Le, Opcode::Fle, Reads::Signed},
    {OpKind::Ult, Opcode::Ult},
    {OpKind::Ule, Opcode::Ule},
    {OpKind::Unordered, Opcode::Nop, Opcode::Funordered},
};

int width(Type type) { return type == Type::I1 ? 1 : std::min(8 * ir::byte_size(type), 32); }

Operand extend(Graph& graph, const Operand& word, Type type, Reads reads) {
  if (type == Type::I1) return reads == Reads::Signed ? negate(graph, word, Type::I32) : word;
  if (reads != Reads::Unsigned || width(type) == 32) return word;
  return compute(graph, Opcode::And, {word, constant((1 << width(type)) - 1)});
}

Operand cast(Graph& graph, const Operand& value, Type from, Type to, bool is_signed) {
  if (from == to) return value;
  if (ir::is_float(from)) {
    return wrap(graph,
                compute(graph, is_signed ? Opcode::FloatToInt : Opcode::FloatToUint, {value}), to);
  }
  if (width(to) < width(from)) return wrap(graph, value, to);
  const Operand whole = extend(graph, value, from, is_signed ? Reads::Signed : Reads::Unsigned);
  if (!ir::is_float(to)) return whole;
  return compute(graph, is_signed ? Opcode::IntToFloat : Opcode::UintToFloat, {whole});
}

Operand absolute(Graph& graph, const Operand& value, Type type) {
  if (ir::is_float(type)) return compute(graph, Opcode::And, {value, constant(kSignBit - 1)});
  return wrap(graph, compute(graph, Opcode::Max, {value, negate(graph, value, Type::I32)}), type);
}

Operand apply_rule(Graph& graph, const ir::Op& op, Type from, std::vector<Operand> operands) {
  const Rule* rule = std::ranges::find(kRules, op.kind, &Rule::kind);
  if (rule == std::end(kRules)) throw InternalError("the array has no {}", ir::name(op.kind));
  if (ir::is_float(from)) return compute(graph, rule->real, operands);
  for (Operand& operand : operands) operand = extend(graph, operand, from, rule->reads);
  const Operand result = compute(graph, rule->integer, operands);
  const bool signed_bit =
      from == Type::I1 && !ir::is_comparison(op.kind) && rule->reads == Reads::Signed;
  return rule->overflows || signed_bit ? wrap(graph, result, op.type) : result;
}

}  // namespace

Operand lower_constant(const ir::Op& op) {
  if (ir::is_float(op.type)) return tilearray::immediate(static_cast<float>(op.real));
  if (op.type == Type::I1) return constant(op.integer & 1);
  const int spare = 64 - width(op.type);
  return constant(op.integer << spare >> spare);
}

Operand lower_operation(Graph& graph, const ir::Op& op, Type from, std::vector<Operand> operands) {
  switch (op.kind) {
    case OpKind::Neg:
      return wrap(graph, negate(graph, operands[0], from), from);
    case OpKind::Abs:
      return absolute(graph, operands[0], from);
    case OpKind::Select:
      return compute(graph, Opcode::Select, {operands[1], operands[2], operands[0]});
    case OpKind::Cast:
    case OpKind::UnsignedCast:
      return cast(graph, operands[0], from, op.type, op.kind == OpKind::Cast);
    case OpKind::Bitcast:
      return operands[0];
    default:
      return apply_rule(graph, op, from, std::move(operands));
  }
}

Operand wrap(Graph& graph, const Operand& word, Type type) {
  if (width(type) == 32) return word;
  if (type == Type::I1) return compute(graph, Opcode::And, {word, constant(1)});
  const Operand spare = constant(32 - width(type));
  return compute(graph, Opcode::Ashr, {compute(graph, Opcode::Shl, {word, spare}), spare});
}

Operand negate(Graph& graph, const Operand& value, Type type) {
  if (ir::is_float(type)) return compute(graph, Opcode::Xor, {value, constant(kSignBit)});
  return compute(graph, Opcode::Sub, {constant(0), value});
}

}  // namespace synapse::loops
