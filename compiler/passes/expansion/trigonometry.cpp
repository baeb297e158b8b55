#include <numbers>
#include <vector>

#include "compiler/passes/expansion/coefficients.h"
#include "compiler/passes/expansion/floats.h"
#include "compiler/passes/expansion/functions.h"

namespace synapse::compiler::expansion {
namespace {

using std::numbers::pi;

/// The three words of `kTurnBits` that start at a bit below 128.
std::vector<Int> turn_bits_from(Int start) {
  std::vector<Int> words(std::begin(kTurnBits), std::end(kTurnBits));
  for (const int step : {2, 1}) {
    const Bool moves = (start & (32 * step)) != 0;
    for (int at = 0; at + step < std::ssize(words); ++at)
      words[at] = select(moves, words[at + step], words[at]);
    words.erase(words.end() - step, words.end());
  }
  return {funnel_left(words[0], words[1], start), funnel_left(words[1], words[2], start),
          funnel_left(words[2], words[3], start)};
}

/// The first word of the fraction of m * 0.(first)(second), within 2 units.
Int fraction_of_product(Int m, Int first, Int second) {
  return m * first + to_int(to_float(m) * 0x1p-32 * unsigned_to_float(second));
}

/// |x| = quadrant * pi / 2 + rest, modulo a turn, where the rest is below 1 in magnitude.
struct Angle {
  Int quadrant;
  Float rest;

  Float sine_of_rest() const { return rest + rest * (rest * rest * polynomial(rest * rest, kSin)); }
  Float cosine_of_rest() const { return 1 + rest * rest * polynomial(rest * rest, kCos); }
  Bool is_odd() const { return (quadrant & 1) != 0; }
};

/// Multiplies the significand by only those bits of 1 / (2 pi) that reach the fraction of a turn.
/// That takes 59 bits, as a float may lie within 2^-31 turns of an axis.
Angle reduce(Float x) {
  constexpr int kCoarseBits = 27;
  constexpr int kOverlap = 32 - kCoarseBits;
  constexpr double kRadians = 2 * pi / (1 << kCoarseBits);
  const Float a = abs(x);
  const std::vector<Int> words = turn_bits_from(exponent_field(a) - kExponentBias);
  const Int turns = fraction_of_product(significand(a), words[0], words[1]);
  const Int fine = fraction_of_product(significand(a), funnel_left(words[0], words[1], kCoarseBits),
                                       funnel_left(words[1], words[2], kCoarseBits));
  const Int from_axis = (turns << 2) >> 2;
  // The bits that both words hold settle the carry between them.
  const Float coarse =
      to_float((from_axis - (fine >> kCoarseBits) + (1 << (kOverlap - 1))) >> kOverlap);
  const Float below_head = (coarse - head(coarse)) + to_float(fine) * 0x1p-32;
  const Float rest = product_plus(head(coarse), kRadians, below_head * kRadians);
  // Infinity times 0 is NaN.
  return {select(a < 1, 0, (turns - from_axis) >> 30), select(a < 1, a, rest) + a * 0};
}

/// The sine of the angle, negated by the top bit of `sign`.
Float sine(const Angle& angle, Int sign) {
  return negated_by(sign ^ (angle.quadrant << 30),
                    select(angle.is_odd(), angle.cosine_of_rest(), angle.sine_of_rest()));
}

/// Up to 1/2, the arcsine of |x|. Above, half of its arccosine: asin(sqrt((1 - |x|) / 2)).
Float folded_asin(Float x) {
  const Float a = abs(x);
  const Float square = select(a <= 0.5, a * a, 0.5 * (1 - a));
  const Float s = select(a <= 0.5, a, rough_sqrt(square));
  return s + s * (square * polynomial(square, kAsin));
}

/// angle - x, with the bits of the angle that a float lacks.
Float short_of(double angle, Float x) { return angle - (x - (angle - static_cast<float>(angle))); }

/// The angle of a slope from 0 to 1, from the x axis or else from the y axis.
Float angle_of_slope(Float slope, Bool from_y_axis) {
  const Float angle = slope + slope * (slope * slope * polynomial(slope * slope, kAtan));
  return select(from_y_axis, short_of(pi / 2, angle), angle);
}

}  // namespace

Float sin(Float x) { return sine(reduce(x), bits(x)); }

Float cos(Float x) {
  const Angle angle = reduce(x);
  return sine({angle.quadrant + 1, angle.rest}, 0);
}

Float tan(Float x) {
  const Angle angle = reduce(x);
  const Float s = angle.sine_of_rest();
  const Float c = angle.cosine_of_rest();
  return negated_by(bits(x) ^ (angle.quadrant << 31),
                    select(angle.is_odd(), c, s) / select(angle.is_odd(), s, c));
}

Float asin(Float x) {
  const Float folded = folded_asin(x);
  return negated_by(bits(x), select(abs(x) <= 0.5, folded, short_of(pi / 2, 2 * folded)));
}

Float acos(Float x) {
  const Float folded = folded_asin(x);
  return select(abs(x) <= 0.5, short_of(pi / 2, negated_by(bits(x), folded)),
                select(x < 0, short_of(pi, 2 * folded), 2 * folded));
}

Float atan(Float x) {
  const Float a = abs(x);
  return negated_by(bits(x), angle_of_slope(min(a, 1 / a), 1 < a));
}

Float atan2(Float y, Float x) {
  const Float across = abs(x);
  const Float up = abs(y);
  // Two zeros, or two infinities, have no quotient.
  const Float slope =
      select(up == across, select(up == 0, Float(0), 1), min(up, across) / max(up, across));
  const Float angle = angle_of_slope(slope, across < up);
  return negated_by(bits(y), select(bits(x) < 0, short_of(pi, angle), angle));
}

}  // namespace synapse::compiler::expansion
