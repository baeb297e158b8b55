#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace synapse::regress {

/// Draws that are the same with every standard library, as its distributions are not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t bits() { return static_cast<std::uint32_t>(engine_()); }
  /// Both ends are included.
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  int below(std::size_t count) { return static_cast<int>(engine_() % count); }
  bool one_in(int count) { return below(count) == 0; }
  template <typename Range>
  auto pick(const Range& choices) {
    return std::data(choices)[below(std::size(choices))];
  }
  template <typename T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// A word that is often a corner case of integer or f32 arithmetic.
  std::uint32_t word();
  /// A second operand for `first`, often one that cancels it, or rounds to a tie or to a limit.
  std::uint32_t partner(std::uint32_t first);

 private:
  std::uint32_t fraction();

  std::mt19937_64 engine_;
};

}  // namespace synapse::regress
