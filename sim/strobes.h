#pragma once

#include <cstdint>

namespace synapse::sim {

/// Writes byte n of the word where bit n of `strobes` is set.
inline void write_bytes(std::uint32_t& word, std::uint32_t value, unsigned strobes) {
  std::uint32_t bits = 0;
  for (int byte = 0; byte < 4; ++byte) bits |= (strobes >> byte & 1) * 0xffU << 8 * byte;
  word = (word & ~bits) | (value & bits);
}

}  // namespace synapse::sim
