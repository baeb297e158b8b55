#include "compiler/frontend/mlir/input/rounding.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>

#include "compiler/frontend/mlir/input/inserter.h"

namespace synapse::frontend {
namespace {

namespace arith = mlir::arith;

unsigned precision(mlir::Value real) {
  return llvm::cast<mlir::FloatType>(mlir::getElementTypeOrSelf(real)).getFPMantissaWidth();
}

mlir::Value raised(Inserter& inserter, mlir::Value base, mlir::Value exponent) {
  return inserter.apply("math.powf",
                        {base, inserter.convert("arith.sitofp", exponent, base.getType())});
}

/// A float would round a large exponent, and make it even. So its low bits get a factor of their
/// own.
void expand_wide_power(mlir::Operation* op) {
  Inserter inserter(op);
  const mlir::Value base = op->getOperand(0);
  const mlir::Value exponent = op->getOperand(1);
  scalar_type(base.getType(), op);
  scalar_type(exponent.getType(), op);
  const auto number = [&](std::int64_t value) {
    return inserter.integer(value, exponent.getType());
  };
  const mlir::Value is_large = inserter.create<arith::CmpIOp>(
      op->getLoc(), arith::CmpIPredicate::ugt, inserter.apply("math.absi", exponent),
      number(std::int64_t{1} << precision(base)));
  const mlir::Value low_bits = inserter.apply("arith.remsi", {exponent, number(2048)});
  const mlir::Value low = inserter.apply("arith.select", {is_large, low_bits, number(0)});
  const mlir::Value high = raised(inserter, base, inserter.apply("arith.subi", {exponent, low}));
  inserter.replaceOp(op, inserter.apply("arith.mulf", {high, raised(inserter, base, low)}));
}

/// Rounds to the nearest, and then steps to a neighbour: a float's bits count its magnitude.
void expand_truncation(arith::TruncFOp op, arith::RoundingMode mode) {
  Inserter inserter(op);
  const mlir::Type wide = op.getIn().getType();
  const mlir::Type word = inserter.getIntegerType(op.getType().getIntOrFloatBitWidth());
  const mlir::Value one = inserter.integer(1, word);
  const auto magnitude = [&](mlir::Value bits) {
    const mlir::Value real = inserter.convert("arith.bitcast", bits, op.getType());
    return inserter.apply("math.absf", inserter.convert("arith.extf", real, wide));
  };
  const auto if_holds = [&](arith::CmpFPredicate test, mlir::Value a, mlir::Value b,
                            mlir::Value moved, mlir::Value kept) {
    return inserter.apply("arith.select",
                          {inserter.create<arith::CmpFOp>(op.getLoc(), test, a, b), moved, kept});
  };
  using enum arith::CmpFPredicate;
  const mlir::Value nearest = inserter.convert(
      "arith.bitcast", inserter.convert("arith.truncf", op.getIn(), op.getType()), word);
  const mlir::Value larger = inserter.apply("arith.addi", {nearest, one});
  const mlir::Value exact = inserter.apply("math.absf", op.getIn());
  const mlir::Value rounded = magnitude(nearest);
  mlir::Value bits =
      if_holds(OGT, rounded, exact, inserter.apply("arith.subi", {nearest, one}), nearest);
  if (mode == arith::RoundingMode::to_nearest_away) {
    bits = if_holds(OEQ, inserter.apply("arith.subf", {exact, rounded}),
                    inserter.apply("arith.subf", {magnitude(larger), exact}), larger, nearest);
  } else if (mode != arith::RoundingMode::toward_zero) {
    const mlir::Value outward = if_holds(OLT, rounded, exact, larger, nearest);
    const mlir::Value is_outward = inserter.create<arith::CmpIOp>(
        op.getLoc(),
        mode == arith::RoundingMode::downward ? arith::CmpIPredicate::slt
                                              : arith::CmpIPredicate::sge,
        nearest, inserter.integer(0, word));
    bits = inserter.apply("arith.select", {is_outward, outward, bits});
  }
  inserter.replaceOp(op, inserter.convert("arith.bitcast", bits, op.getType()));
}

}  // namespace

void expand_power_if_exact(mlir::Operation* power) {
  const mlir::Value exponent = power->getOperand(1);
  llvm::APInt constant;
  const unsigned bits = mlir::matchPattern(exponent, mlir::m_ConstantInt(&constant))
                            ? constant.getSignificantBits()
                            : mlir::getElementTypeOrSelf(exponent).getIntOrFloatBitWidth();
  if (bits > precision(power->getOperand(0))) return;
  Inserter inserter(power);
  inserter.replaceOp(power, raised(inserter, power->getOperand(0), exponent));
}

void expand_roundings(mlir::Operation* function) {
  function->walk([](mlir::Operation* op) {
    if (name_of(op) == "math.fpowi") expand_power_if_exact(op);
  });
  function->walk([](mlir::Operation* op) {
    if (name_of(op) == "math.fpowi") return expand_wide_power(op);
    auto truncation = llvm::dyn_cast<arith::TruncFOp>(op);
    if (!truncation || !truncation.getRoundingmode()) return;
    scalar_type(truncation.getType(), op);
    const arith::RoundingMode mode = *truncation.getRoundingmode();
    if (mode != arith::RoundingMode::to_nearest_even) return expand_truncation(truncation, mode);
    truncation.removeRoundingmodeAttr();
  });
}

}  // namespace synapse::frontend
