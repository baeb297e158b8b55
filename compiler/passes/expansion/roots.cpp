#include "compiler/passes/expansion/floats.h"
#include "compiler/passes/expansion/functions.h"

namespace synapse::compiler::expansion {
namespace {

/// A float's bits are nearly its logarithm, so dividing them guesses a root. This restores the
/// bias, and centres the error, which is then under 4%.
Int guess_offset(int degree) {
  constexpr double kCentredBias = kExponentBias - 0.06;
  return static_cast<std::int64_t>(0x1p23 * kCentredBias * (degree - 1) / degree);
}

/// Three of Heron's steps. The first leaves its halving to the second.
Float heron(Float x) {
  const Float guess = from_bits((bits(x) >> 1) + guess_offset(2));
  const Float doubled = guess + x / guess;
  const Float near = 0.25 * doubled + x / doubled;
  return 0.5 * (near + x / near);
}

}  // namespace

Float rough_sqrt(Float x) { return select(0 < x, heron(x), select(x == 0, x, kNan)); }

Float sqrt(Float x) {
  const Int normal = bits(select(is_subnormal(x), x * 0x1p24, x));
  // An even power of 2 scales x to a square from 2^46 to 2^48, whose root has 24 whole bits.
  const Int from_one = normal - bits(1.0);
  const Float square = from_bits((from_one & 0xffffff) + bits(0x1p46));
  const Int root = to_int(heron(square));
  // The root is at most 1 off, so the low word holds all of the residual, which tells how to round.
  const Int residual =
      (normal << (kFractionBits + ((from_one >> kFractionBits) & 1))) - root * root;
  const Int rounded = root + to_int(root < residual) - to_int(residual + root <= 0);
  const Int scale = select(is_subnormal(x), bits(0x1p-13), bits(0.5));
  const Float result = from_bits((rounded + scale) + ((from_one >> 24) << kFractionBits));
  return select(is_positive_and_finite(x), result, select(0 <= x, x, kNan));
}

Float cbrt(Float x) {
  const Float a = abs(x);
  const Float normal = select(is_subnormal(a), a * 0x1p24, a);
  Float root = from_bits((bits(normal) >> 16) * (0x10000 / 3) + guess_offset(3));
  for (int step = 0; step < 3; ++step) root = root + (normal / (root * root) - root) * (1.0 / 3);
  root = select(is_subnormal(a), root * 0x1p-8, root);
  return negated_by(bits(x), select(is_positive_and_finite(a), root, a));
}

}  // namespace synapse::compiler::expansion
