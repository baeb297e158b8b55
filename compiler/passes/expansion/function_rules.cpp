#include <map>

#include "compiler/passes/expansion/functions.h"
#include "compiler/passes/expansion/rewriter.h"
#include "compiler/passes/expansion/rules.h"

namespace synapse::compiler::expansion {
namespace {

using ir::OpKind;

/// The powers that are as accurate, and far shorter, by multiplying.
Float power(Float x, Float y) {
  const auto is = [&](double exponent) { return y.term.is(Float(exponent).term.literal); };
  if (is(-1)) return 1 / x;
  if (is(1)) return x * 1;
  if (is(2)) return x * x;
  if (is(3)) return x * x * x;
  if (is(4)) return (x * x) * (x * x);
  return pow(x, y);
}

// clang-format off
const std::map<OpKind, Float (*)(Float)> kUnaryFunctions = {
    {OpKind::Exp, exp}, {OpKind::Exp2, exp2}, {OpKind::Expm1, expm1}, {OpKind::Erf, erf},
    {OpKind::Log, log}, {OpKind::Log2, log2}, {OpKind::Log10, log10}, {OpKind::Log1p, log1p},
    {OpKind::Sqrt, sqrt}, {OpKind::Cbrt, cbrt}, {OpKind::Floor, floor}, {OpKind::Ceil, ceil},
    {OpKind::Sin, sin}, {OpKind::Cos, cos}, {OpKind::Tan, tan},
    {OpKind::Asin, asin}, {OpKind::Acos, acos}, {OpKind::Atan, atan},
    {OpKind::Sinh, sinh}, {OpKind::Cosh, cosh}, {OpKind::Tanh, tanh},
    {OpKind::Asinh, asinh}, {OpKind::Acosh, acosh}, {OpKind::Atanh, atanh}};
// clang-format on

const std::map<OpKind, Float (*)(Float, Float)> kBinaryFunctions = {
    {OpKind::Pow, power}, {OpKind::Atan2, atan2}, {OpKind::Rem, fmod}};

std::optional<Rewriter::Value> function_value(Rewriter& rewriter, const ir::Op& op) {
  if (op.type != ir::Type::F32) return std::nullopt;
  const auto operand = [&](int at) { return Float(rewriter.word(op, at)); };
  if (kUnaryFunctions.contains(op.kind)) return kUnaryFunctions.at(op.kind)(operand(0)).term;
  if (kBinaryFunctions.contains(op.kind))
    return kBinaryFunctions.at(op.kind)(operand(0), operand(1)).term;
  return std::nullopt;
}

}  // namespace

ir::Statement expand_functions(const ir::Statement& statement) {
  return Rewriter::rewrite(statement, function_value);
}

}  // namespace synapse::compiler::expansion
