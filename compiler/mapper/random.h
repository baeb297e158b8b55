#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

namespace synapse::mapper {

/// SplitMix64. The standard's distributions differ between libraries, and a seed must give the same
/// mapping everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  int below(std::size_t limit) { return static_cast<int>(((next() >> 32) * limit) >> 32); }
  /// In [0, 1).
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  auto pick(const auto& items) { return items[below(std::size(items))]; }

 private:
  std::uint64_t state_;
};

}  // namespace synapse::mapper
