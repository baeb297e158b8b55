#pragma once

#include <bit>
#include <cstdint>

#include "arch/element.h"

// Between the bits of an element in memory and a tile's word.
namespace synapse::sim::model {

/// Of a word, those that the element at this byte takes.
inline std::uint32_t bits_of(arch::Element element, int byte) {
  return ~0U >> (32 - 8 * byte_size(element)) << 8 * byte;
}

inline std::uint32_t widened_half(std::uint32_t bits) {
  const std::uint32_t magnitude = bits & 0x7fff;
  std::uint32_t word = (magnitude << 13) + ((magnitude < 0x7c00 ? 112U : 224U) << 23);
  if (magnitude < 0x400)
    word = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  return word | (bits & 0x8000) << 16;
}

inline std::uint32_t narrowed_half(std::uint32_t word) {
  const std::uint32_t exponent = word >> 23 & 0xff;
  const std::uint32_t fraction = word >> 13 & 0x3ff;
  const std::uint32_t sign = word >> 31 << 15;
  if (exponent > 142) return sign | 0x7c00 | (exponent == 0xff ? fraction : 0);
  if (exponent > 112) return sign | (exponent - 112) << 10 | fraction;
  return sign | (exponent > 102 ? (0x400 | fraction) >> (113 - exponent) : 0);
}

/// It ignores the bits above the element.
inline std::uint32_t widened(arch::Element element, std::uint32_t bits) {
  using enum arch::Element;
  // clang-format off
  switch (element) {
    case I8: return ((bits & 0xff) ^ 0x80) - 0x80;
    case U8: return bits & 0xff;
    case I16: return ((bits & 0xffff) ^ 0x8000) - 0x8000;
    case U16: return bits & 0xffff;
    case Bf16: return bits << 16;
    case F16: return widened_half(bits);
    default: return bits;
  }
  // clang-format on
}

/// It drops what does not fit, and does not round. The bits above the element mean nothing.
inline std::uint32_t narrowed(arch::Element element, std::uint32_t word) {
  if (element == arch::Element::F16) return narrowed_half(word);
  return element == arch::Element::Bf16 ? word >> 16 : word;
}

}  // namespace synapse::sim::model
