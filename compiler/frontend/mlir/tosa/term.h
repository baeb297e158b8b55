#pragma once

#include <mlir/IR/ImplicitLocOpBuilder.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <vector>

namespace synapse::frontend::tosa {

/// A scalar, whose operators emit arith operations at the builder's place, and fold constants.
/// Integers are signed. A number beside a term takes the term's type.
class Term {
 public:
  Term(mlir::ImplicitLocOpBuilder& builder, mlir::Value value)
      : builder_(&builder), value_(value) {}

  static Term number(mlir::ImplicitLocOpBuilder& builder, mlir::Type type, std::int64_t value);

  mlir::ImplicitLocOpBuilder& builder() const { return *builder_; }
  mlir::Value value() const { return value_; }
  mlir::Type type() const { return value_.getType(); }
  bool is_float() const { return llvm::isa<mlir::FloatType>(type()); }
  unsigned width() const { return type().getIntOrFloatBitWidth(); }
  /// The value of an integer that is known already.
  std::optional<std::int64_t> constant() const;

  static Term like(Term other) { return other; }
  Term like(std::integral auto value) const { return number(*builder_, type(), value); }
  Term like(double value) const;
  /// The ends of this term's type, which for a float are infinite.
  Term lowest() const;
  Term highest() const;

  /// The operation of this name, with this term as its first operand.
  Term apply(llvm::StringRef name, mlir::ValueRange others = {}, mlir::Type result = {}) const;
  /// Extends, wraps or rounds as arith's signed casts do.
  Term to(mlir::Type target) const;
  Term to_integer(unsigned bits) const { return to(builder_->getIntegerType(bits)); }
  Term to_index() const { return to(builder_->getIndexType()); }
  /// For a condition.
  Term select(Term yes, Term no) const;

  Term operator+(auto other) const { return binary("arith.addi", "arith.addf", like(other)); }
  Term operator-(auto other) const { return binary("arith.subi", "arith.subf", like(other)); }
  Term operator*(auto other) const { return binary("arith.muli", "arith.mulf", like(other)); }
  Term operator/(auto other) const { return binary("arith.divsi", "arith.divf", like(other)); }
  Term operator%(auto other) const { return apply("arith.remsi", like(other).value()); }
  Term operator&(auto other) const { return apply("arith.andi", like(other).value()); }
  Term operator|(auto other) const { return apply("arith.ori", like(other).value()); }
  Term operator^(auto other) const { return apply("arith.xori", like(other).value()); }
  Term operator<<(auto other) const { return apply("arith.shli", like(other).value()); }
  Term operator>>(auto other) const { return apply("arith.shrsi", like(other).value()); }
  Term unsigned_shift(auto other) const { return apply("arith.shrui", like(other).value()); }
  Term floor_divide(auto other) const { return apply("arith.floordivsi", like(other).value()); }
  /// These give NaN where either side is.
  Term min(auto other) const { return binary("arith.minsi", "arith.minimumf", like(other)); }
  Term max(auto other) const { return binary("arith.maxsi", "arith.maximumf", like(other)); }

  /// These are false where either side is NaN.
  Term equals(auto other) const { return compare(Order::Equal, like(other)); }
  Term operator>(auto other) const { return compare(Order::Greater, like(other)); }
  Term operator>=(auto other) const { return compare(Order::AtLeast, like(other)); }

 private:
  enum class Order : std::uint8_t { Equal, Greater, AtLeast };

  Term binary(llvm::StringRef on_integers, llvm::StringRef on_floats, Term other) const {
    return apply(is_float() ? on_floats : on_integers, other.value());
  }
  Term compare(Order order, Term other) const;

  mlir::ImplicitLocOpBuilder* builder_;
  mlir::Value value_;
};

using Terms = std::vector<Term>;

/// An integer in a type no wider than its own, or the nearer end of that type.
Term saturate(Term value, mlir::Type target);

Term leading_zeros(Term value);

/// value * multiplier / 2^shift as an i64, with halves rounded up. Where the shift is above 31,
/// `double_round` imitates a first rounding at bit 31.
Term apply_scale(Term value, Term multiplier, Term shift, bool double_round);

}  // namespace synapse::frontend::tosa
