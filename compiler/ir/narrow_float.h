#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "compiler/ir/type.h"

// bf16 and f16 on the host, which holds their values in floats.
namespace synapse::ir {

inline float from_narrow_bits(Type type, std::uint16_t bits) {
  if (type == Type::BF16) return std::bit_cast<float>(std::uint32_t{bits} << 16);
  const std::uint32_t sign = (bits & 0x8000U) << 16;
  const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
  if ((bits & 0x7c00) == 0x7c00) return std::bit_cast<float>(sign | 0x7f800000 | magnitude);
  return std::bit_cast<float>(sign | magnitude) * 0x1p112F;
}

/// The nearest value of the type, and the even one of two. It may be infinite.
inline float round_to(Type type, float value) {
  if (!std::isfinite(value) || value == 0) return value;
  const bool is_half = type == Type::F16;
  const int last_place = std::max(std::ilogb(value), is_half ? -14 : -126) - (is_half ? 10 : 7);
  const float nearest = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return is_half && std::abs(nearest) > 65504 ? std::copysign(HUGE_VALF, value) : nearest;
}

/// It rounds. A NaN keeps the bits that have room.
inline std::uint16_t to_narrow_bits(Type type, float value) {
  const float nearest = round_to(type, value);
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  const std::uint32_t sign = bits >> 31 << 15;
  if (type == Type::BF16)
    return bits >> 16 | (std::isnan(value) && (bits & 0x7f0000) == 0 ? 0x40 : 0);
  if (std::isnan(value)) return sign | 0x7c00 | std::max(bits >> 13 & 0x3ff, 1U);
  return sign |
         (std::isinf(nearest) ? 0x7c00
                              : std::bit_cast<std::uint32_t>(std::abs(nearest) * 0x1p-112F) >> 13);
}

}  // namespace synapse::ir
