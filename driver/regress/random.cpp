#include "driver/regress/random.h"

#include <algorithm>
#include <bit>

namespace synapse::regress {
namespace {

constexpr int kFractionBits = 23;
constexpr std::uint32_t kFractionMask = (1U << kFractionBits) - 1;
constexpr std::uint32_t kSign = 1U << 31;
constexpr int kBias = 127;

constexpr std::uint32_t kCornerMagnitudes[] = {
    0,          1,          0x007fffff, 0x00800000, 0x3f800000, 0x3f7fffff, 0x4effffff, 0x4f000000,
    0x4f7fffff, 0x4f800000, 0x7f7fffff, 0x7f800000, 0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};

std::uint32_t make_float(std::uint32_t sign, int exponent, std::uint32_t fraction) {
  return (sign & kSign) | std::clamp(exponent, 0, 255) << kFractionBits | fraction;
}

}  // namespace

/// Few set bits make exact ties, and few clear ones make long carries.
std::uint32_t Random::fraction() {
  std::uint32_t sparse = 0;
  for (int count = below(4); count > 0; --count) sparse |= 1U << below(kFractionBits);
  return pick({bits(), sparse, ~sparse, bits() << below(kFractionBits)}) & kFractionMask;
}

std::uint32_t Random::word() {
  const std::uint32_t sign = bits() & kSign;
  const std::uint32_t noise = bits();
  switch (below(8)) {
    case 0:
      return sign | pick(kCornerMagnitudes);
    case 1:
      return between(-4, 8);
    case 2: {
      const std::uint32_t near_power = (1U << noise % 32) - (noise >> 31);
      return (sign == 0 ? 1 : -1) * (one_in(3) ? near_power : noise >> below(32));
    }
    case 3:
      return (fraction() | 1U << kFractionBits) << (noise % 9) |
             (noise >> 8 & 1U) << (noise % 9) >> 1;
    case 4: {
      const int exponent = pick({0, 0, 1, 2, 253, 254});
      return make_float(sign, exponent, fraction());
    }
    case 5:
    case 6:
      return make_float(sign, kBias - 4 + static_cast<int>(noise % 38), fraction());
    default:
      return noise;
  }
}

std::uint32_t Random::partner(std::uint32_t first) {
  const std::uint32_t sign = bits() & kSign;
  const int exponent = static_cast<int>(first >> kFractionBits & 0xff);
  // The exponent of a product or quotient at the edge of the subnormals, or of overflow.
  const int edge = one_in(2) ? between(-25, 2) : between(253, 255);
  const int offset = between(-27, 27);
  // This power of two moves the lowest set bit to half the least subnormal, which makes a tie.
  const int to_tie = -exponent - std::countr_zero(first | 1U << kFractionBits);
  switch (below(10)) {
    case 0:
      return (first ^ sign) + pick({0, 0, 1, -1, offset});
    case 1:
    case 2:
      return make_float(sign, exponent + offset, fraction());
    case 3:
      return make_float(sign, edge + kBias - exponent, fraction());
    case 4:
      return make_float(sign, exponent + kBias - edge, fraction());
    case 5:
      return make_float(sign, kBias + pick({to_tie, -to_tie}), 0);
    case 6:
      // Half the last place of a sum, and so little more that only the sticky bit tells.
      return make_float(sign, exponent - kFractionBits - 1, bits() % 4);
    default:
      return word();
  }
}

}  // namespace synapse::regress
