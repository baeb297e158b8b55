#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "compiler/tilearray/program.h"

// Interval arithmetic on a program's streams.
namespace synapse::codegen {

/// Both ends are included.
struct Interval {
  std::int64_t low = 0;
  std::int64_t high = -1;

  bool empty() const { return high < low; }
  std::int64_t size() const { return empty() ? 0 : high - low + 1; }
  bool contains(Interval other) const { return low <= other.low && other.high <= high; }
  Interval shifted(std::int64_t by) const { return {low + by, high + by}; }
  Interval intersect(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  Interval hull(Interval other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

bool accesses_memory(const tilearray::Node& node);
bool is_indexed(const tilearray::Node& node);

/// a + factor * b.
tilearray::Affine add_scaled(tilearray::Affine a, const tilearray::Affine& b, std::int64_t factor);
/// Whether two functions have the same coefficient for each loop.
bool same_coefficients(const tilearray::Affine& a, const tilearray::Affine& b);
bool uses_loop(const tilearray::Stream& stream, std::size_t loop);

/// The values of the part that no loop multiplies, over a window of that many iterations.
Interval offsets(const tilearray::Affine& value, int window_size);
/// The values over a whole loop nest.
Interval value_range(const tilearray::Affine& value, std::span<const tilearray::Loop> loops,
                     int window_size = 0);

/// Holds when the value lies in the interval.
struct Condition {
  tilearray::Affine value;
  Interval allowed;
};

/// The values of `subscript` that a condition allows, if it is a condition on that subscript.
std::optional<Interval> allowed_values(const Condition& condition,
                                       const tilearray::Affine& subscript);

/// What the hardware must test for a stream: its guards, its tensor's bounds, and that a triangular
/// loop is not empty. Those that always hold over `loops` are left out, and parallel ones merged.
std::vector<Condition> conditions(const tilearray::Program& program, const tilearray::Node& node,
                                  std::span<const tilearray::Loop> loops);

}  // namespace synapse::codegen
