#include "compiler/frontend/mlir/tosa/term.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <limits>

namespace synapse::frontend::tosa {

Term Term::number(mlir::ImplicitLocOpBuilder& builder, mlir::Type type, std::int64_t value) {
  mlir::TypedAttr attribute;
  if (llvm::isa<mlir::FloatType>(type)) {
    attribute = builder.getFloatAttr(type, static_cast<double>(value));
  } else {
    attribute = builder.getIntegerAttr(type, value);
  }
  return {builder, builder.create<mlir::arith::ConstantOp>(attribute)};
}

std::optional<std::int64_t> Term::constant() const { return mlir::getConstantIntValue(value_); }

Term Term::like(double value) const {
  return {*builder_,
          builder_->create<mlir::arith::ConstantOp>(builder_->getFloatAttr(type(), value))};
}

Term Term::lowest() const {
  return is_float() ? like(-std::numeric_limits<double>::infinity()) : like(llvm::minIntN(width()));
}

Term Term::highest() const {
  return is_float() ? like(std::numeric_limits<double>::infinity()) : like(llvm::maxIntN(width()));
}

Term Term::apply(llvm::StringRef name, mlir::ValueRange others, mlir::Type result) const {
  mlir::OperationState state(builder_->getLoc(), name, value_, result ? result : type());
  state.addOperands(others);
  mlir::Operation* made = builder_->OpBuilder::create(state);
  llvm::SmallVector<mlir::Value> folded;
  if (mlir::failed(builder_->tryFold(made, folded)) || folded.empty()) {
    return {*builder_, made->getResult(0)};
  }
  made->erase();
  return {*builder_, folded.front()};
}

Term Term::to(mlir::Type target) const {
  if (target == type()) return *this;
  const bool to_float = llvm::isa<mlir::FloatType>(target);
  if (type().isIndex() && to_float) return to_integer(32).to(target);
  if (type().isIndex() || target.isIndex()) return apply("arith.index_cast", {}, target);
  if (is_float() != to_float) return apply(to_float ? "arith.sitofp" : "arith.fptosi", {}, target);
  if (target.getIntOrFloatBitWidth() > width()) {
    return apply(to_float ? "arith.extf" : "arith.extsi", {}, target);
  }
  return apply(to_float ? "arith.truncf" : "arith.trunci", {}, target);
}

Term Term::select(Term yes, Term no) const {
  return apply("arith.select", {yes.value(), no.value()}, yes.type());
}

Term Term::compare(Order order, Term other) const {
  using Integers = mlir::arith::CmpIPredicate;
  using Floats = mlir::arith::CmpFPredicate;
  constexpr Integers kOnIntegers[] = {Integers::eq, Integers::sgt, Integers::sge};
  constexpr Floats kOnFloats[] = {Floats::OEQ, Floats::OGT, Floats::OGE};
  const auto row = static_cast<std::size_t>(order);
  return {*builder_, is_float() ? builder_->createOrFold<mlir::arith::CmpFOp>(kOnFloats[row],
                                                                              value_, other.value_)
                                : builder_->createOrFold<mlir::arith::CmpIOp>(
                                      kOnIntegers[row], value_, other.value_)};
}

Term saturate(Term value, mlir::Type target) {
  const unsigned bits = target.getIntOrFloatBitWidth();
  return value.max(llvm::minIntN(bits)).min(llvm::maxIntN(bits)).to(target);
}

Term leading_zeros(Term value) {
  Term count = value.like(value.width());
  for (unsigned step = value.width() / 2; step > 0; step /= 2) {
    const Term high = value.unsigned_shift(step);
    const Term is_empty = high.equals(0);
    count = is_empty.select(count, count - step);
    value = is_empty.select(value, high);
  }
  return count - value;
}

Term apply_scale(Term value, Term multiplier, Term shift, bool double_round) {
  const Term wide = value.to_integer(64);
  const Term places = (shift.to_integer(32) & 63).to_integer(64);
  Term round = (wide.like(1) << places).unsigned_shift(1);
  if (double_round) {
    const Term first = (value >= 0).select(wide.like(1 << 30), wide.like(-(1 << 30)));
    round = (places > 31).select(round + first, round);
  }
  return (wide * multiplier.to_integer(64) + round) >> places;
}

}  // namespace synapse::frontend::tosa
