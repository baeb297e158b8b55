#pragma once

#include <isl/cpp.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "compiler/tilearray/program.h"

// Arithmetic on a program's affine functions, and their forms in ISL.
namespace synapse::tilearray {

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

/// a + factor * b, with no trailing zero coefficient, so that equal sums compare equal.
Affine add_scaled(Affine a, const Affine& b, std::int64_t factor = 1);
/// Whether two functions have the same coefficient for each loop.
bool same_coefficients(const Affine& a, const Affine& b);
/// Whether no loop moves the function.
inline bool is_constant(const Affine& value) { return same_coefficients(value, {}); }

/// The values of the part that no loop multiplies, over a window of that many iterations.
Interval offsets(const Affine& value, int window_size);
/// Holds the values over a whole loop nest.
Interval value_range(const Affine& value, std::span<const Loop> loops, int window_size = 0);

/// The function on a space of iterations, without its `position`.
isl::aff to_isl(const Affine& value, const isl::space& space);
/// The iterations of a loop nest, in a tuple with no name.
isl::set iterations(std::span<const Loop> loops);
isl::set iteration_domain(const std::string& name, std::span<const Loop> loops);

}  // namespace synapse::tilearray
