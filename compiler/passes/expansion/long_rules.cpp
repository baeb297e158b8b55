#include <algorithm>
#include <utility>

#include "compiler/ir/query.h"
#include "compiler/passes/expansion/rewriter.h"
#include "compiler/passes/expansion/rules.h"
#include "compiler/schedule/nests/affine.h"
#include "support/error.h"

namespace synapse::compiler::expansion {
namespace {

using ir::OpKind;
using ir::Type;

/// In the form that schedule/nests/word_pairs.h knows.
Long halves(Rewriter& rewriter, const Term& wide) {
  const Term high = rewriter.add(OpKind::Ashr, Type::I64, {wide, Term{Type::I64, 32}});
  return {Int(rewriter.add(OpKind::Cast, Type::I32, {wide})),
          Int(rewriter.add(OpKind::Cast, Type::I32, {high}))};
}

Long index_value(Rewriter& rewriter, const ir::Op& op) {
  const isl::set& domain = rewriter.old().domain;
  const auto counted = [&](const isl::pw_aff& function) {
    return sign_extended(Int(rewriter.copy({.kind = OpKind::Index, .index = function})));
  };
  const loops::Interval values = loops::interval(*op.index, domain);
  if (std::in_range<std::int32_t>(values.low) && std::in_range<std::int32_t>(values.high))
    return counted(*op.index);
  const std::optional<loops::Affine> affine = loops::to_affine(*op.index, domain);
  // The array cannot take such halves, so the statement stays on the host.
  if (!affine) return halves(rewriter, rewriter.copy(op));
  Long sum = long_literal(affine->constant);
  for (int loop = 0; loop < std::ssize(affine->coefficients); ++loop) {
    sum = sum + counted(to_isl(loops::loop_index(loop), domain.space())) *
                    long_literal(affine->coefficients[loop]);
  }
  return sum;
}

Long widened(Rewriter& rewriter, const Term& narrow, OpKind cast) {
  const bool is_signed = cast == OpKind::Cast;
  if (narrow.type == Type::F32)
    return is_signed ? to_long(Float(narrow)) : to_unsigned_long(Float(narrow));
  const Int word(narrow.type == Type::I32 ? narrow : rewriter.add(cast, Type::I32, {narrow}));
  return is_signed ? sign_extended(word) : Long{word, 0};
}

Rewriter::Value converted(Rewriter& rewriter, const ir::Op& op) {
  const auto* pair = std::get_if<Long>(&rewriter.operand(op, 0));
  if (pair == nullptr) return widened(rewriter, rewriter.word(op, 0), op.kind);
  if (op.type == Type::I64) return *pair;
  if (op.type != Type::F32) return rewriter.copy(op);
  return (op.kind == OpKind::Cast ? to_float(*pair) : unsigned_to_float(*pair)).term;
}

Rewriter::Value binary_value(OpKind kind, Long a, Long b) {
  using enum OpKind;
  // clang-format off
  switch (kind) {
    case Add: return a + b;
    case Sub: return a - b;
    case Mul: return a * b;
    case Div: return divide(a, b).quotient;
    case Rem: return divide(a, b).remainder;
    case Udiv: return unsigned_divide(a, b).quotient;
    case Urem: return unsigned_divide(a, b).remainder;
    case Min: return select(a < b, a, b);
    case Max: return select(a < b, b, a);
    case Umin: return select(unsigned_less(a, b), a, b);
    case Umax: return select(unsigned_less(a, b), b, a);
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    case Shl: return a << b.low;
    case Lshr: return unsigned_shift_right(a, b.low);
    case Ashr: return a >> b.low;
    case Eq: return (a == b).term;
    case Ne: return (a != b).term;
    case Lt: return (a < b).term;
    case Le: return (a <= b).term;
    case Ult: return unsigned_less(a, b).term;
    case Ule: return unsigned_at_most(a, b).term;
    default: throw InternalError("{} does not take i64", ir::name(kind));
  }
  // clang-format on
}

std::optional<Rewriter::Value> wide_value(Rewriter& rewriter, const ir::Op& op) {
  const auto is_wide = [&](int operand) { return rewriter.old().ops[operand].type == Type::I64; };
  if (op.type != Type::I64 && std::ranges::none_of(op.operands, is_wide)) return std::nullopt;
  const auto pair = [&](int at) { return std::get<Long>(rewriter.operand(op, at)); };
  using enum OpKind;
  // clang-format off
  switch (op.kind) {
    case Constant: return long_literal(op.integer);
    case Index: return index_value(rewriter, op);
    case Read: return halves(rewriter, rewriter.copy(op));
    case Cast: case UnsignedCast: case Bitcast: return converted(rewriter, op);
    case Select: return select(Bool{rewriter.word(op, 0)}, pair(1), pair(2));
    case Neg: return -pair(0);
    case Abs: return abs(pair(0));
    default: return binary_value(op.kind, pair(0), pair(1));
  }
  // clang-format on
}

}  // namespace

ir::Statement expand_wide_integers(const ir::Statement& statement) {
  return Rewriter::rewrite(statement, wide_value);
}

}  // namespace synapse::compiler::expansion
