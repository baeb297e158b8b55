#include <numbers>

#include "compiler/passes/expansion/coefficients.h"
#include "compiler/passes/expansion/floats.h"
#include "compiler/passes/expansion/functions.h"

namespace synapse::compiler::expansion {
namespace {

/// The integer k nearest to a small float. Adding `kShift` rounds the fraction away, and leaves
/// k and two biases in the low bits.
class Exponent {
 public:
  explicit Exponent(Float x) : shifted_(x + kShift) {}

  Float value() const { return shifted_ - kShift; }

  /// x * 2^(k + offset), in two steps, as that power alone may not be a float.
  Float scale(Float x, int offset = 0) const {
    const Int both = bits(shifted_) + offset;
    const Int half = both >> 1;
    return x * from_bits(half << kFractionBits) * from_bits((both - half) << kFractionBits);
  }

  /// 2^-k, or something negligible beside 1.
  Float inverse_power() const { return power_of_two(max(bits(kShift) - bits(shifted_), -64)); }

 private:
  static constexpr double kShift = 0x1.8p23 + 2 * kExponentBias;
  Float shifted_;
};

/// e^x = 2^k (1 + excess)
struct Exponential {
  Exponent k;
  Float excess;

  /// Each times 2^offset.
  Float value(int offset = 0) const { return k.scale(1 + excess, offset); }
  Float minus_one(int offset = 0) const {
    return k.scale((1 - k.inverse_power()) + excess, offset);
  }
};

Exponential exponential(Float x) {
  using std::numbers::ln2;
  const Exponent k(x * std::numbers::log2e);
  const Float r = (x + k.value() * -leading_part(ln2)) + k.value() * -trailing_part(ln2);
  return {k, r + r * r * polynomial(r, kExp)};
}

Float exp2_near_zero(Float x) { return 1 + x * polynomial(x, kExp2); }

Float exp2_in_range(Float x) {
  const Exponent k(x);
  return k.scale(exp2_near_zero(x - k.value()));
}

// Beyond these, a result is infinite or 0.
constexpr double kLeastPowerOfTwo = -152;
constexpr double kMostPowerOfTwo = 130;
constexpr double kLeastPowerOfE = -105;
constexpr double kMostPowerOfE = 90;

}  // namespace

Float exp(Float x) { return exponential(clamp(x, kLeastPowerOfE, kMostPowerOfE)).value(); }

Float exp2(Float x) { return exp2_in_range(clamp(x, kLeastPowerOfTwo, kMostPowerOfTwo)); }

Float exp2_of_sum(Float high, Float low) {
  const Exponent k(clamp(high + low, kLeastPowerOfTwo, kMostPowerOfTwo));
  return k.scale(exp2_near_zero(clamp((high - k.value()) + low, -1, 1)));
}

Float expm1(Float x) {
  constexpr double kGivesMinusOne = -20;
  return select(x == 0, x, exponential(clamp(x, kGivesMinusOne, kMostPowerOfE)).minus_one());
}

Float sinh(Float x) {
  const Float half = exponential(min(abs(x), kMostPowerOfE)).minus_one(-1);
  const Float finite = min(half, 0x1p64);
  const Float magnitude = half + 0.5 * (finite / (finite + 0.5));
  // Halving would cost a subnormal its last bit.
  return select(abs(x) < 0x1p-12, x, negated_by(bits(x), magnitude));
}

Float cosh(Float x) {
  const Float half = exponential(min(abs(x), kMostPowerOfE)).value(-1);
  return half + 0.25 / half;
}

Float tanh(Float x) {
  constexpr double kGivesOne = 10;
  const Float grown = exponential(2 * min(abs(x), kGivesOne)).minus_one();
  return negated_by(bits(x), grown / (grown + 2));
}

Float erf(Float x) {
  constexpr double kGivesOne = 4;
  const Float a = min(abs(x), kGivesOne);
  const Float near_zero = a + a * polynomial(a * a, kErf);
  const Float near_one = 1 - exp2_in_range(polynomial(a, kErfc));
  return negated_by(bits(x), select(a < 1, near_zero, near_one));
}

}  // namespace synapse::compiler::expansion
