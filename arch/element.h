#pragma once

#include <cstdint>

namespace synapse::arch {

/// What an address counts, and how that becomes a word in a tile. Code 1 is reserved, and is
/// `Word`.
enum class Element : std::uint8_t { Word = 0, I8 = 2, U8, I16, U16, Bf16, F16 };
inline constexpr int kElementBits = 3;

/// A word has 1, 2 or 4 parts, each with one element.
constexpr int log2_parts(Element element) {
  return element >= Element::I16 ? 1 : element >= Element::I8 ? 2 : 0;
}
constexpr int parts_in_word(Element element) { return 1 << log2_parts(element); }
constexpr int byte_size(Element element) { return 4 >> log2_parts(element); }

}  // namespace synapse::arch
