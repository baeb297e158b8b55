#include "compiler/passes/expansion/floats.h"

#include <bit>
#include <ranges>

namespace synapse::compiler::expansion {
namespace {

constexpr std::uint32_t kHead = 0xfffff000;

}  // namespace

Float abs(Float x) { return from_bits(bits(x) & (kSignBit - 1)); }

Float clamp(Float x, double low, double high) { return min(max(x, low), high); }

Float negated_by(Int sign, Float x) { return x * from_bits((sign & kSignBit) | bits(1.0)); }

Bool is_positive_and_finite(Float x) { return unsigned_less(bits(x) - 1, bits(kInfinity) - 1); }

Bool is_subnormal(Float positive) { return positive < std::numeric_limits<float>::min(); }

Int exponent_field(Float x) { return bits(x) >> kFractionBits; }

Int significand(Float x) { return (bits(x) & 0x7fffff) | 0x800000; }

Float power_of_two(Int k) { return from_bits((k + kExponentBias) << kFractionBits); }

Float head(Float x) { return from_bits(bits(x) & kHead); }

double leading_part(double constant) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(constant)) & kHead);
}

double trailing_part(double constant) { return constant - leading_part(constant); }

Float product_plus(Float x, double constant, Float small) {
  return x * leading_part(constant) + (x * trailing_part(constant) + small);
}

Float polynomial(Float x, std::span<const float> coefficients) {
  Float sum = coefficients.back();
  for (const float next : coefficients | std::views::reverse | std::views::drop(1))
    sum = sum * x + next;
  return sum;
}

}  // namespace synapse::compiler::expansion
