#pragma once

#include <limits>
#include <span>

#include "compiler/passes/expansion/formula.h"

// The steps that the expansions of f32 functions share.
namespace synapse::compiler::expansion {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr int kFractionBits = 23;
inline constexpr int kExponentBias = 127;
inline constexpr std::int64_t kSignBit = 0x80000000;

Float abs(Float x);
Float clamp(Float x, double low, double high);
/// x, negated where the top bit of `sign` is set. It multiplies, so a NaN stays the usual one.
Float negated_by(Int sign, Float x);
Bool is_positive_and_finite(Float x);
Bool is_subnormal(Float positive);

/// The biased exponent of a positive x.
Int exponent_field(Float x);
/// The significand of x as an integer of 24 bits, if x is normal.
Int significand(Float x);
/// 2^k, for k from -126 to 127.
Float power_of_two(Int k);

/// The first 12 bits of x. The product of two such heads is exact.
Float head(Float x);
/// The head of a constant, and the rest of it.
double leading_part(double constant);
double trailing_part(double constant);
/// x * constant + small, which rounds only once at the size of the product if x has 12 bits.
Float product_plus(Float x, double constant, Float small);

/// By Horner's rule, with the constant term first.
Float polynomial(Float x, std::span<const float> coefficients);

}  // namespace synapse::compiler::expansion
