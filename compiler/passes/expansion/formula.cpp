#include "compiler/passes/expansion/formula.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "compiler/ir/query.h"
#include "compiler/tilearray/arithmetic.h"

namespace synapse::compiler::expansion {
namespace {

using arch::Opcode;
using ir::OpKind;
using ir::Type;

/// At least one operand is no literal.
Term emit(OpKind kind, Type type, const std::vector<Term>& operands) {
  ir::Statement& statement = *std::ranges::find_if_not(operands, &Term::is_literal)->statement;
  return append(statement, kind, type, operands);
}

/// The result of an integer operation that one literal operand decides.
std::optional<Term> shortcut(Opcode opcode, const Term& a, const Term& b) {
  using enum Opcode;
  const auto is_one_of = [&](std::initializer_list<Opcode> opcodes) {
    return std::ranges::count(opcodes, opcode) > 0;
  };
  if (a.is_literal() && !b.is_literal() && arch::operation(opcode).commutes)
    return shortcut(opcode, b, a);
  if (is_one_of({Shl, Lshr, Ashr}) && (a.is(0) || (b.is_literal() && b.literal % 32 == 0)))
    return a;
  if (b.is(0) && is_one_of({Add, Sub, Or, Xor})) return a;
  if (b.is(0) && is_one_of({Mul, And})) return b;
  if (b.is(0) && opcode == Ult) return Term{Type::I1, 0};
  if (b.is(1) && opcode == Mul) return a;
  return std::nullopt;
}

Term fold(Opcode opcode, Type type, const Term& a, const Term& b = {}) {
  return {type, tilearray::apply(opcode, {a.literal, true}, {b.literal, true}, {}).bits};
}

Term binary(Opcode opcode, OpKind kind, const Term& a, const Term& b) {
  const Type type = ir::is_comparison(kind) ? Type::I1 : a.type;
  if (a.is_literal() && b.is_literal()) return fold(opcode, type, a, b);
  if (const std::optional<Term> known = shortcut(opcode, a, b)) return *known;
  return emit(kind, type, {a, b});
}

Term convert(Opcode opcode, OpKind kind, Type type, const Term& a) {
  return a.is_literal() ? fold(opcode, type, a) : emit(kind, type, {a});
}

Term choose(Bool condition, const Term& if_true, const Term& if_false) {
  if (condition.term.is_literal()) return condition.term.is(0) ? if_false : if_true;
  if (if_true.is_literal() && if_false.is(if_true.literal)) return if_true;
  return emit(OpKind::Select, if_true.type, {condition.term, if_true, if_false});
}

bool shifts_for_sure(Int count) { return count.term.is_literal() && count.term.literal % 32 != 0; }

}  // namespace

Term last_term(ir::Statement& statement) {
  const int op = static_cast<int>(statement.ops.size()) - 1;
  const ir::Op& found = statement.ops[op];
  if (found.kind == OpKind::Constant && found.type == Type::F32) return Float(found.real).term;
  if (found.kind == OpKind::Constant && found.type == Type::I32) return Int(found.integer).term;
  return {.type = found.type, .statement = &statement, .op = op};
}

Term append(ir::Statement& statement, OpKind kind, Type type, const std::vector<Term>& operands) {
  ir::Op op{.kind = kind, .type = type};
  for (const Term& operand : operands) op.operands.push_back(position(statement, operand));
  statement.ops.push_back(std::move(op));
  return last_term(statement);
}

int position(ir::Statement& statement, const Term& term) {
  if (!term.is_literal()) return term.op;
  ir::Op& constant = statement.ops.emplace_back(ir::Op{.type = term.type});
  if (ir::is_float(term.type)) {
    constant.real = std::bit_cast<float>(term.literal);
  } else {
    constant.integer = static_cast<std::int32_t>(term.literal);
  }
  return static_cast<int>(statement.ops.size()) - 1;
}

Float::Float(double value)
    : term{Type::F32, std::bit_cast<std::uint32_t>(static_cast<float>(value))} {}

// clang-format off
Bool operator&(Bool a, Bool b) { return {binary(Opcode::And, OpKind::And, a.term, b.term)}; }
Bool operator|(Bool a, Bool b) { return {binary(Opcode::Or, OpKind::Or, a.term, b.term)}; }
Bool select(Bool condition, Bool if_true, Bool if_false) { return {choose(condition, if_true.term, if_false.term)}; }

Int operator+(Int a, Int b) { return Int(binary(Opcode::Add, OpKind::Add, a.term, b.term)); }
Int operator-(Int a, Int b) { return Int(binary(Opcode::Sub, OpKind::Sub, a.term, b.term)); }
Int operator*(Int a, Int b) { return Int(binary(Opcode::Mul, OpKind::Mul, a.term, b.term)); }
Int operator%(Int a, Int b) { return Int(binary(Opcode::Rem, OpKind::Rem, a.term, b.term)); }
Int operator&(Int a, Int b) { return Int(binary(Opcode::And, OpKind::And, a.term, b.term)); }
Int operator|(Int a, Int b) { return Int(binary(Opcode::Or, OpKind::Or, a.term, b.term)); }
Int operator^(Int a, Int b) { return Int(binary(Opcode::Xor, OpKind::Xor, a.term, b.term)); }
Int operator<<(Int a, Int b) { return Int(binary(Opcode::Shl, OpKind::Shl, a.term, b.term)); }
Int operator>>(Int a, Int b) { return Int(binary(Opcode::Ashr, OpKind::Ashr, a.term, b.term)); }
Int unsigned_shift_right(Int a, Int b) { return Int(binary(Opcode::Lshr, OpKind::Lshr, a.term, b.term)); }
Int min(Int a, Int b) { return Int(binary(Opcode::Min, OpKind::Min, a.term, b.term)); }
Int max(Int a, Int b) { return Int(binary(Opcode::Max, OpKind::Max, a.term, b.term)); }
Bool operator==(Int a, Int b) { return {binary(Opcode::Eq, OpKind::Eq, a.term, b.term)}; }
Bool operator!=(Int a, Int b) { return {binary(Opcode::Ne, OpKind::Ne, a.term, b.term)}; }
Bool operator<(Int a, Int b) { return {binary(Opcode::Lt, OpKind::Lt, a.term, b.term)}; }
Bool operator<=(Int a, Int b) { return {binary(Opcode::Le, OpKind::Le, a.term, b.term)}; }
Bool unsigned_less(Int a, Int b) { return {binary(Opcode::Ult, OpKind::Ult, a.term, b.term)}; }
Bool unsigned_at_most(Int a, Int b) { return {binary(Opcode::Ule, OpKind::Ule, a.term, b.term)}; }
Int select(Bool condition, Int if_true, Int if_false) { return Int(choose(condition, if_true.term, if_false.term)); }

Float operator+(Float a, Float b) { return Float(binary(Opcode::Fadd, OpKind::Add, a.term, b.term)); }
Float operator-(Float a, Float b) { return Float(binary(Opcode::Fsub, OpKind::Sub, a.term, b.term)); }
Float operator*(Float a, Float b) { return Float(binary(Opcode::Fmul, OpKind::Mul, a.term, b.term)); }
Float operator/(Float a, Float b) { return Float(binary(Opcode::Fdiv, OpKind::Div, a.term, b.term)); }
Float min(Float a, Float b) { return Float(binary(Opcode::Fmin, OpKind::Min, a.term, b.term)); }
Float max(Float a, Float b) { return Float(binary(Opcode::Fmax, OpKind::Max, a.term, b.term)); }
Bool operator==(Float a, Float b) { return {binary(Opcode::Feq, OpKind::Eq, a.term, b.term)}; }
Bool operator<(Float a, Float b) { return {binary(Opcode::Flt, OpKind::Lt, a.term, b.term)}; }
Bool operator<=(Float a, Float b) { return {binary(Opcode::Fle, OpKind::Le, a.term, b.term)}; }
Float select(Bool condition, Float if_true, Float if_false) { return Float(choose(condition, if_true.term, if_false.term)); }

Float to_float(Int a) { return Float(convert(Opcode::IntToFloat, OpKind::Cast, Type::F32, a.term)); }
Float unsigned_to_float(Int a) { return Float(convert(Opcode::UintToFloat, OpKind::UnsignedCast, Type::F32, a.term)); }
Int to_int(Float a) { return Int(convert(Opcode::FloatToInt, OpKind::Cast, Type::I32, a.term)); }
Int to_unsigned(Float a) { return Int(convert(Opcode::FloatToUint, OpKind::UnsignedCast, Type::I32, a.term)); }

Int to_int(Bool a) { return Int(convert(Opcode::Mov, OpKind::UnsignedCast, Type::I32, a.term)); }
Int bits(Float a) { return Int(convert(Opcode::Mov, OpKind::Bitcast, Type::I32, a.term)); }
Float from_bits(Int a) { return Float(convert(Opcode::Mov, OpKind::Bitcast, Type::F32, a.term)); }
// clang-format on

// A shift by 32 would be one by 0, so a count that may be 0 takes two.
Int funnel_left(Int high, Int low, Int count) {
  const Int entering = shifts_for_sure(count)
                           ? unsigned_shift_right(low, 32 - count)
                           : unsigned_shift_right(unsigned_shift_right(low, 1), 31 - count);
  return (high << count) | entering;
}

Int funnel_right(Int high, Int low, Int count) {
  const Int entering = shifts_for_sure(count) ? high << (32 - count) : high << 1 << (31 - count);
  return unsigned_shift_right(low, count) | entering;
}

}  // namespace synapse::compiler::expansion
