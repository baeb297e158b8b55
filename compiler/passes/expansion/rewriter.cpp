#include "compiler/passes/expansion/rewriter.h"

namespace synapse::compiler::expansion {

Rewriter::Rewriter(const ir::Statement& old) : old_(old), new_(old) { new_.ops.clear(); }

ir::Statement Rewriter::rewrite(const ir::Statement& old, const Rule& rule) {
  Rewriter rewriter(old);
  for (const ir::Op& op : old.ops) {
    const std::optional<Value> value = rule(rewriter, op);
    rewriter.values_.push_back(value ? *value : rewriter.copy(op));
  }
  ir::Statement& result = rewriter.new_;
  rewriter.renumber(result.target);
  if (old.condition) result.condition = position(result, rewriter.word_of(*old.condition));
  result.value = position(result, rewriter.stored(rewriter.values_[old.value]));
  return result;
}

Term Rewriter::add(ir::OpKind kind, ir::Type type, const std::vector<Term>& operands) {
  return append(new_, kind, type, operands);
}

Term Rewriter::copy(ir::Op op) {
  for (int& operand : op.operands) operand = position(new_, word_of(operand));
  renumber(op.access);
  new_.ops.push_back(std::move(op));
  return last_term(new_);
}

Term Rewriter::word_of(int old_op) const {
  const auto* pair = std::get_if<Long>(&values_[old_op]);
  return pair != nullptr ? pair->low.term : std::get<Term>(values_[old_op]);
}

void Rewriter::renumber(ir::Access& access) {
  for (ir::Subscript& subscript : access.subscripts) {
    if (!subscript.affine) subscript.op = position(new_, word_of(subscript.op));
  }
}

/// A pair is joined in the form that schedule/nests/word_pairs.h knows.
Term Rewriter::stored(const Value& value) {
  using enum ir::OpKind;
  constexpr ir::Type kWide = ir::Type::I64;
  const auto* pair = std::get_if<Long>(&value);
  if (pair == nullptr) return std::get<Term>(value);
  const Term high = add(Shl, kWide, {add(Cast, kWide, {pair->high.term}), Term{kWide, 32}});
  return add(Or, kWide, {high, add(UnsignedCast, kWide, {pair->low.term})});
}

}  // namespace synapse::compiler::expansion
