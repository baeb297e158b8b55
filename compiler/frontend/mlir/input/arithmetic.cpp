#include <map>

#include "compiler/frontend/mlir/input/identities.h"
#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {
namespace {

using ir::OpKind;

// clang-format off
const std::map<std::string_view, OpKind> kDirect = {
    {"arith.addi", OpKind::Add}, {"arith.addf", OpKind::Add},
    {"arith.subi", OpKind::Sub}, {"arith.subf", OpKind::Sub},
    {"arith.muli", OpKind::Mul}, {"arith.mulf", OpKind::Mul},
    {"arith.divsi", OpKind::Div}, {"arith.divf", OpKind::Div}, {"arith.divui", OpKind::Udiv},
    {"arith.remsi", OpKind::Rem}, {"arith.remui", OpKind::Urem}, {"arith.negf", OpKind::Neg},
    {"arith.remf", OpKind::Rem},
    {"arith.minsi", OpKind::Min}, {"arith.minimumf", OpKind::Min}, {"arith.minui", OpKind::Umin},
    {"arith.maxsi", OpKind::Max}, {"arith.maximumf", OpKind::Max}, {"arith.maxui", OpKind::Umax},
    {"arith.minnumf", OpKind::MinNum}, {"arith.maxnumf", OpKind::MaxNum},
    {"arith.andi", OpKind::And}, {"arith.ori", OpKind::Or}, {"arith.xori", OpKind::Xor},
    {"arith.shli", OpKind::Shl}, {"arith.shrui", OpKind::Lshr}, {"arith.shrsi", OpKind::Ashr},
    {"math.absi", OpKind::Abs}, {"math.absf", OpKind::Abs}, {"math.powf", OpKind::Pow},
};

const std::map<std::string_view, OpKind> kCasts = {
    {"arith.index_cast", OpKind::Cast}, {"arith.index_castui", OpKind::UnsignedCast},
    {"arith.extsi", OpKind::Cast}, {"arith.extui", OpKind::UnsignedCast},
    {"arith.sitofp", OpKind::Cast}, {"arith.uitofp", OpKind::UnsignedCast},
    {"arith.fptosi", OpKind::Cast}, {"arith.fptoui", OpKind::UnsignedCast},
    {"arith.trunci", OpKind::Cast}, {"arith.extf", OpKind::Cast}, {"arith.truncf", OpKind::Cast},
    {"arith.bitcast", OpKind::Bitcast},
};

struct Comparison {
  OpKind kind;
  bool swapped = false;
  bool negated = false;
};

/// eq, ne, slt, sle, sgt, sge, ult, ule, ugt, uge: the order of `arith::CmpIPredicate`.
constexpr Comparison kIntegerComparisons[] = {
    {OpKind::Eq}, {OpKind::Ne}, {OpKind::Lt}, {OpKind::Le}, {OpKind::Lt, true}, {OpKind::Le, true},
    {OpKind::Ult}, {OpKind::Ule}, {OpKind::Ult, true}, {OpKind::Ule, true},
};

/// false, oeq, ogt, oge, olt, ole, one, ord, ueq, ugt, uge, ult, ule, une, uno, true: the order of
/// `arith::CmpFPredicate`. `Or` stands for less or greater, and `Constant` for false.
constexpr Comparison kFloatComparisons[] = {
    {OpKind::Constant}, {OpKind::Eq}, {OpKind::Lt, true}, {OpKind::Le, true}, {OpKind::Lt},
    {OpKind::Le}, {OpKind::Or}, {OpKind::Unordered, false, true}, {OpKind::Or, false, true},
    {OpKind::Le, false, true}, {OpKind::Lt, false, true}, {OpKind::Le, true, true},
    {OpKind::Lt, true, true}, {OpKind::Ne}, {OpKind::Unordered}, {OpKind::Constant, false, true},
};
// clang-format on

Scalar compare(Graph& graph, Comparison how, Scalar a, Scalar b) {
  if (how.swapped) std::swap(a, b);
  if (how.kind == OpKind::Constant) return graph.integer(how.negated ? 1 : 0, ir::Type::I1);
  const Scalar plain =
      how.kind == OpKind::Or
          ? graph.apply(OpKind::Or, graph.apply(OpKind::Lt, a, b), graph.apply(OpKind::Lt, b, a))
          : graph.apply(how.kind, a, b);
  return how.negated ? graph.negate(plain) : plain;
}

/// The operations that kernels spell as several.
std::optional<Scalar> expand(Graph& graph, std::string_view name, ir::Type type,
                             const Subscripts& in) {
  if (name == "arith.floordivsi") return graph.floor_divide(in[0], in[1]);
  if (name == "arith.ceildivsi") return graph.ceil_divide(in[0], in[1]);
  if (name == "arith.ceildivui") {
    const Scalar inexact =
        graph.apply(OpKind::Ne, graph.apply(OpKind::Urem, in[0], in[1]), graph.integer(0, type));
    return graph.apply(OpKind::Add, graph.apply(OpKind::Udiv, in[0], in[1]),
                       graph.cast(inexact, type, OpKind::UnsignedCast));
  }
  return ir::is_float(type) ? apply_identity(graph, name, in) : std::nullopt;
}

std::optional<Scalar> convert(Scope& scope, mlir::Operation* op) {
  Graph& graph = scope.body.graph;
  const std::string_view name = name_of(op);
  const ir::Type type = scalar_type(op->getResult(0).getType(), op);
  if (name == "arith.constant") {
    const Scalar value = scope.literal(op->getAttr("value"), type);
    const std::int64_t integer = graph[value].integer;
    if (type != ir::Type::I32 || std::in_range<std::int32_t>(integer)) return value;
    throw InputError("index values have 32 bits, which {} does not fit", integer);
  }
  const Subscripts in = scope.list(op->getOperands());
  if (name == "math.powf" && graph[in[1]].kind == OpKind::Constant && graph[in[1]].real == 2) {
    return graph.apply(OpKind::Mul, in[0], in[0]);
  }
  if (const auto kind = kDirect.find(name); kind != kDirect.end()) {
    return graph.apply(kind->second, type, in);
  }
  if (const auto kind = kCasts.find(name); kind != kCasts.end()) {
    return graph.cast(in[0], type, kind->second);
  }
  if (name == "arith.select") return graph.select(in[0], in[1], in[2]);
  if (name == "arith.cmpi" || name == "arith.cmpf") {
    const auto predicate = op->getAttrOfType<mlir::IntegerAttr>("predicate").getInt();
    const Comparison* table = name == "arith.cmpi" ? kIntegerComparisons : kFloatComparisons;
    return compare(graph, table[predicate], in[0], in[1]);
  }
  return expand(graph, name, type, in);
}

}  // namespace

Scalar Scope::scalar(mlir::Value value) const {
  const auto found = scalars.find(value);
  if (found != scalars.end()) return found->second;
  throw InputError("a value of type {} cannot be used here; only a scalar can",
                   to_text(value.getType()));
}

Subscripts Scope::list(mlir::ValueRange values) const {
  Subscripts found;
  for (const mlir::Value value : values) found.push_back(scalar(value));
  return found;
}

Scalar Scope::literal(mlir::Attribute value, ir::Type type) {
  if (const auto real = llvm::dyn_cast<mlir::FloatAttr>(value)) {
    return body.graph.real(real.getValueAsDouble(), type);
  }
  return body.graph.integer(llvm::cast<mlir::IntegerAttr>(value).getValue().getSExtValue(), type);
}

OrRefusal<Scalar> Scope::evaluate(mlir::AffineExpr expression, const Subscripts& operands,
                                  unsigned dimensions) {
  Graph& graph = body.graph;
  if (const auto constant = llvm::dyn_cast<mlir::AffineConstantExpr>(expression)) {
    if (std::in_range<std::int32_t>(constant.getValue())) return graph.integer(constant.getValue());
    throw InputError("index values have 32 bits, which {} does not fit", constant.getValue());
  }
  if (const auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(expression)) {
    return operands[dimension.getPosition()];
  }
  if (const auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(expression)) {
    return operands[dimensions + symbol.getPosition()];
  }
  const auto binary = llvm::cast<mlir::AffineBinaryOpExpr>(expression);
  const OrRefusal<Scalar> a = evaluate(binary.getLHS(), operands, dimensions);
  if (!a) return pass_on(a);
  const OrRefusal<Scalar> b = evaluate(binary.getRHS(), operands, dimensions);
  if (!b) return pass_on(b);
  if (binary.getKind() == mlir::AffineExprKind::Add) return graph.apply(OpKind::Add, *a, *b);
  if (binary.getKind() == mlir::AffineExprKind::Mul) return graph.apply(OpKind::Mul, *a, *b);
  if (graph.constant(*b) <= 0) {
    return refuse("an affine map may divide by positive constants only; give a divisor with --in");
  }
  if (binary.getKind() == mlir::AffineExprKind::Mod) return graph.modulo(*a, *b);
  return binary.getKind() == mlir::AffineExprKind::FloorDiv ? graph.floor_divide(*a, *b)
                                                            : graph.ceil_divide(*a, *b);
}

OrRefusal<Subscripts> Scope::evaluate(mlir::AffineMap map, mlir::ValueRange operands) {
  const Subscripts in = list(operands);
  Subscripts results;
  for (const mlir::AffineExpr expression : map.getResults()) {
    const OrRefusal<Scalar> result = evaluate(expression, in, map.getNumDims());
    if (!result) return pass_on(result);
    results.push_back(*result);
  }
  return results;
}

std::optional<mlir::ValueRange> guarded_values(mlir::Operation* branch) {
  if (!branch->hasAttr(kGuardAttribute)) return std::nullopt;
  for (mlir::Region& side : branch->getRegions()) {
    const auto does_work = [](mlir::Operation& op) {
      return !op.hasTrait<mlir::OpTrait::ConstantLike>();
    };
    if (!side.empty() && llvm::any_of(side.front().without_terminator(), does_work))
      return side.front().getTerminator()->getOperands();
  }
  return std::nullopt;
}

bool import_arithmetic(Scope& scope, mlir::Operation* op) {
  const std::string_view name = name_of(op);
  if (op->getNumResults() != 1 || !(name.starts_with("arith.") || name.starts_with("math."))) {
    return false;
  }
  const std::optional<Scalar> value = convert(scope, op);
  if (value) scope.scalars[op->getResult(0)] = *value;
  return value.has_value();
}

}  // namespace synapse::frontend
