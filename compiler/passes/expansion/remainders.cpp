#include "compiler/passes/expansion/floats.h"
#include "compiler/passes/expansion/functions.h"

namespace synapse::compiler::expansion {
namespace {

/// `rounded` with the sign of x, or x itself where it is too large to have a fraction.
Float whole_number(Float x, Float rounded) {
  return negated_by(bits(x), select(abs(x) < 0x1p23, abs(rounded), abs(x)));
}

/// |x| = whole * 2^(exponent - 150), for subnormals too.
struct Scaled {
  Int whole;
  Int exponent;
};

Scaled as_integer(Float x) {
  const Int exponent = max(exponent_field(abs(x)), 1);
  return {bits(abs(x)) - ((exponent - 1) << kFractionBits), exponent};
}

/// Congruent to a * b, and within a few times the modulus, if they are within the modulus. A float
/// quotient is near enough for the low word to hold all that is left.
Int reduced_product(Int a, Int b, Int modulus) {
  const Int quotient = to_int(to_float(a) * to_float(b) * (-1 / to_float(modulus)));
  return a * b + quotient * modulus;
}

}  // namespace

Float floor(Float x) {
  const Float cut = to_float(to_int(x));
  return whole_number(x, select(x < cut, cut - 1, cut));
}

Float ceil(Float x) {
  const Float cut = to_float(to_int(x));
  return whole_number(x, select(cut < x, cut + 1, cut));
}

/// In units of y's last place, the remainder is x.whole * 2^gap modulo y.whole. That power comes
/// from squaring, by the bits of the gap, which is below 256.
Float fmod(Float x, Float y) {
  const Scaled dividend = as_integer(x);
  const auto [modulus, exponent] = as_integer(y);
  const Int gap = dividend.exponent - exponent;
  Int power = (1 << (gap >> 4)) % modulus;
  for (int bit = 3; bit >= 0; --bit)
    power = (reduced_product(power, power, modulus) << ((gap >> bit) & 1)) % modulus;
  const Int left = reduced_product(dividend.whole % modulus, power, modulus) % modulus;
  const Float unit = from_bits(exponent << kFractionBits) * 0x1p-23;
  const Float remainder = to_float(left + ((left >> 31) & modulus)) * unit;
  const Bool is_defined = (abs(x) < kInfinity) & (0 < abs(y));
  return negated_by(bits(x), select(is_defined, select(abs(x) < abs(y), abs(x), remainder), kNan));
}

}  // namespace synapse::compiler::expansion
