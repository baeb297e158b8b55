#include "compiler/tilearray/lowering/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/narrow_float.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::loops {
namespace {

using arch::Extension;
using arch::Opcode;
using ir::OpKind;
using ir::Type;

constexpr std::int64_t kSignBit = 0x80000000;

int width(Type type) { return type == Type::I1 ? 1 : std::min(8 * ir::byte_size(type), 32); }

Operand extend(Graph& graph, const Operand& word, Type type, Extension extension) {
  if (type == Type::I1) return extension == Extension::Sign ? negate(graph, word, Type::I32) : word;
  if (extension != Extension::Zero || width(type) == 32) return word;
  return compute(graph, Opcode::And, {word, constant((1 << width(type)) - 1)});
}

/// Half of the last place is added to the bits, or a little less where that place is even.
Operand round_to_bf16(Graph& graph, const Operand& value) {
  const auto with = [&](Opcode opcode, const Operand& a, std::int64_t b) {
    return compute(graph, opcode, {a, constant(b)});
  };
  const Operand is_odd = with(Opcode::And, with(Opcode::Lshr, value, 16), 1);
  const Operand raised = compute(graph, Opcode::Add, {with(Opcode::Add, value, 0x7fff), is_odd});
  const Operand is_nan = compute(graph, Opcode::Funordered, {value, value});
  return compute(graph, Opcode::Select,
                 {constant(0x7fc00000), with(Opcode::And, raised, 0xffff0000), is_nan});
}

/// A sum with a power of two that is 13 places larger rounds, and a large product overflows.
Operand round_to_f16(Graph& graph, const Operand& value) {
  const auto with = [&](Opcode opcode, const Operand& a, float b) {
    return compute(graph, opcode, {a, tilearray::immediate(b)});
  };
  const Operand power = with(
      Opcode::Umin, with(Opcode::Umax, with(Opcode::And, value, HUGE_VALF), 0x1p-14F), 0x1p16F);
  const Operand larger = compute(graph, Opcode::Add, {power, constant(13 << 23)});
  const Operand magnitude = compute(graph, Opcode::And, {value, constant(kSignBit - 1)});
  const Operand rounded =
      compute(graph, Opcode::Fsub, {compute(graph, Opcode::Fadd, {magnitude, larger}), larger});
  const Operand bounded = with(Opcode::Fmul, with(Opcode::Fmul, rounded, 0x1p112F), 0x1p-112F);
  return compute(graph, Opcode::Or, {bounded, with(Opcode::And, value, -0.0F)});
}

Operand cast(Graph& graph, const Operand& value, Type from, Type to, bool is_signed) {
  // In a tile, a narrow float is the f32 of its value.
  if (from == to || ir::is_narrow_float(from)) return value;
  if (ir::is_narrow_float(to))
    return to == Type::BF16 ? round_to_bf16(graph, value) : round_to_f16(graph, value);
  if (ir::is_float(from)) {
    return wrap(graph,
                compute(graph, is_signed ? Opcode::FloatToInt : Opcode::FloatToUint, {value}), to);
  }
  if (width(to) < width(from)) return wrap(graph, value, to);
  const Operand whole = extend(graph, value, from, is_signed ? Extension::Sign : Extension::Zero);
  if (!ir::is_float(to)) return whole;
  return compute(graph, is_signed ? Opcode::IntToFloat : Opcode::UintToFloat, {whole});
}

Operand absolute(Graph& graph, const Operand& value, Type type) {
  if (ir::is_float(type)) return compute(graph, Opcode::And, {value, constant(kSignBit - 1)});
  return wrap(graph, compute(graph, Opcode::Max, {value, negate(graph, value, Type::I32)}), type);
}

/// The row of the table that does the whole of an operation on operands of type `from`.
const arch::Operation* find_row(OpKind kind, Type from) {
  const arch::ValueType type = ir::is_float(from) ? arch::ValueType::F32 : arch::ValueType::I32;
  for (const arch::Operation& row : arch::operations()) {
    if (row.kernel.name == ir::name(kind) && row.takes.front() == type) return &row;
  }
  return nullptr;
}

Operand apply_row(Graph& graph, const arch::Operation& row, const ir::Op& op, Type from,
                  std::vector<Operand> operands) {
  if (ir::is_float(from)) return compute(graph, row.opcode, operands);
  for (Operand& operand : operands) operand = extend(graph, operand, from, row.kernel.extension);
  const Operand result = compute(graph, row.opcode, operands);
  const bool signed_bit =
      from == Type::I1 && !ir::is_comparison(op.kind) && row.kernel.extension == Extension::Sign;
  return row.kernel.wraps || signed_bit ? wrap(graph, result, op.type) : result;
}

}  // namespace

Operand lower_constant(const ir::Op& op) {
  if (ir::is_narrow_float(op.type))
    return tilearray::immediate(ir::round_to(op.type, static_cast<float>(op.real)));
  if (ir::is_float(op.type)) return tilearray::immediate(static_cast<float>(op.real));
  if (op.type == Type::I1) return constant(op.integer & 1);
  const int spare = 64 - width(op.type);
  return constant(op.integer << spare >> spare);
}

Operand lower_operation(Graph& graph, const ir::Op& op, Type from, std::vector<Operand> operands) {
  if (const arch::Operation* row = find_row(op.kind, from)) {
    return apply_row(graph, *row, op, from, std::move(operands));
  }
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
      if (from == op.type || ir::byte_size(from) > 2) return operands[0];
      return compute(graph, from == Type::BF16 ? Opcode::Ashr : Opcode::Shl,
                     {operands[0], constant(16)});
    default:
      throw InternalError("the array has no {}", ir::name(op.kind));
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
