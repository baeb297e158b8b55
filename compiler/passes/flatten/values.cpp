#include "compiler/passes/flatten/values.h"

#include <algorithm>
#include <bit>
#include <sstream>

#include "compiler/ir/query.h"

namespace synapse::compiler::flatten {
namespace {

using enum ir::OpKind;
using ir::Type;

/// What tells a read or an index from others of its kind.
std::string place_of(const ir::Op& op) {
  std::ostringstream text;
  if (op.index) text << *op.index;
  if (op.kind == Read) text << op.access.buffer;
  for (const ir::Subscript& subscript : op.access.subscripts) {
    text << ' ' << subscript.op;
    if (subscript.affine) text << *subscript.affine;
  }
  return text.str();
}

}  // namespace

int Values::add(ir::Op op, int version) {
  if (const std::optional<int> same = simplified(op)) return *same;
  const Key key{
      op.kind,      op.type, op.operands, op.integer, std::bit_cast<std::uint64_t>(op.real),
      place_of(op), version};
  const auto [entry, is_new] = known_.try_emplace(key, static_cast<int>(ops_.size()));
  if (is_new) {
    ops_.push_back(std::move(op));
    versions_.push_back(version);
  }
  return entry->second;
}

int Values::integer(std::int64_t value, Type type) { return add({.type = type, .integer = value}); }

int Values::apply(ir::OpKind kind, int a, int b) {
  return add({kind, ir::is_comparison(kind) ? Type::I1 : ops_[a].type, {a, b}});
}

int Values::select(int condition, int if_true, int if_false) {
  return add({Select, ops_[if_true].type, {condition, if_true, if_false}});
}

std::optional<std::int64_t> Values::constant(int value) const {
  const ir::Op& op = ops_[value];
  return op.kind == Constant && !ir::is_float(op.type) ? std::optional(op.integer) : std::nullopt;
}

std::optional<int> Values::simplified(const ir::Op& op) {
  const std::vector<int>& in = op.operands;
  if (op.kind == Select) return simplified_choice(in[0], in[1], in[2]);
  if (in.size() != 2 || ir::is_float(op.type)) return std::nullopt;
  const std::optional<std::int64_t> b = constant(in[1]);
  const bool is_logic = op.kind == And || op.kind == Or || op.kind == Xor;
  if ((is_logic || op.kind == Add || op.kind == Mul) && constant(in[0]) && !b)
    return apply(op.kind, in[1], in[0]);
  if (b == 0 && (op.kind == Add || op.kind == Sub || op.kind == Or || op.kind == Xor)) return in[0];
  if (b == 1 && op.kind == Mul) return in[0];
  if (op.type != Type::I1 || !is_logic) return std::nullopt;
  if (op.kind != Xor && in[0] == in[1]) return in[0];
  if (!b) return std::nullopt;
  if (op.kind != Xor) return (op.kind == And) == (*b != 0) ? in[0] : in[1];
  if (const std::optional<std::int64_t> a = constant(in[0])) return truth(*a == 0);
  const ir::Op& inner = ops_[in[0]];
  return inner.kind == Xor && inner.operands[1] == in[1] ? std::optional(inner.operands[0])
                                                         : std::nullopt;
}

std::optional<int> Values::simplified_choice(int condition, int if_true, int if_false) {
  if (const std::optional<std::int64_t> holds = constant(condition))
    return *holds != 0 ? if_true : if_false;
  if (if_true == if_false) return if_true;
  if (const ir::Op test = ops_[condition]; test.kind == Xor && constant(test.operands[1]))
    return select(test.operands[0], if_false, if_true);
  if (ops_[if_true].type != Type::I1) return std::nullopt;
  if (constant(if_false) == 0) return both(condition, if_true);
  if (constant(if_true) == 1) return apply(Or, condition, if_false);
  return std::nullopt;
}

mapper::Literal Values::choice(mapper::Literal condition, mapper::Literal if_true,
                               mapper::Literal if_false) {
  const mapper::Literal result = formula_.variable();
  for (const int sign : {1, -1}) {
    formula_.require({-condition, -sign * if_true, sign * result});
    formula_.require({condition, -sign * if_false, sign * result});
  }
  return result;
}

mapper::Literal Values::literal(int condition) {
  if (const auto known = literals_.find(condition); known != literals_.end()) return known->second;
  constexpr mapper::Literal kFalse = mapper::Formula::kFalse;
  const ir::Op& op = ops_[condition];
  const auto in = [&](int operand) { return literal(op.operands[operand]); };
  // clang-format off
  switch (op.kind) {
    case Constant: return op.integer != 0 ? -kFalse : kFalse;
    case And: return literals_[condition] = choice(in(0), in(1), kFalse);
    case Or: return literals_[condition] = choice(in(0), -kFalse, in(1));
    case Xor: return literals_[condition] = choice(in(0), -in(1), in(1));
    case Select: return literals_[condition] = choice(in(0), in(1), in(2));
    default: return literals_[condition] = formula_.variable();
  }
  // clang-format on
}

std::optional<bool> Values::decided(int condition, int context) {
  constexpr int kMostConflicts = 1000;
  const mapper::Literal test = literal(condition);
  const mapper::Literal known = literal(context);
  for (const bool outcome : {true, false}) {
    formula_.assume(known);
    formula_.assume(outcome ? -test : test);
    if (formula_.solve(kMostConflicts) == mapper::Formula::Answer::Unsatisfiable) return outcome;
  }
  return std::nullopt;
}

int Values::under(int value, int context) {
  const ir::Op op = ops_[value];
  if (op.type == Type::I1) {
    if (const std::optional<bool> holds = decided(value, context)) return truth(*holds);
  }
  if (op.kind == Select) {
    const std::optional<bool> holds = decided(op.operands[0], context);
    return holds ? under(op.operands[*holds ? 1 : 2], context) : value;
  }
  if (op.type != Type::I1 || (op.kind != And && op.kind != Or && op.kind != Xor)) return value;
  // An operand that the context decides leaves only the other.
  for (const int side : {0, 1}) {
    if (const std::optional<bool> holds = decided(op.operands[side], context))
      return apply(op.kind, under(op.operands[1 - side], context), truth(*holds));
  }
  return value;
}

}  // namespace synapse::compiler::flatten
