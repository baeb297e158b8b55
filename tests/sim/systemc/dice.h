#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace synapse::sim {

inline constexpr int kLog2Banks = 5;
inline constexpr int kScratchpadWords = 2048;

class Dice {
 public:
  explicit Dice(int seed) : bits_(seed) {}
  int between(int low, int high) { return low + bits_() % (high - low + 1); }
  bool one_in(int count) { return bits_() % count == 0; }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits_() % choices.size()];
  }
  std::uint32_t word() {
    if (one_in(8)) return pick({0U, 1U, ~0U, 0x80000000U, 0x7f800000U, 0xffc00001U});
    return one_in(2) ? bits_() : std::bit_cast<std::uint32_t>(between(-999, 999) / 7.0F);
  }

 private:
  std::mt19937 bits_;
};

}  // namespace synapse::sim
