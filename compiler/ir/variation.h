#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "compiler/ir/latitude.h"

// Evaluations that round as far from the source as a right one may. The spread of their results
// shows what the rest of the kernel makes of that, be it a recurrence, a quantiser or an argmax.
namespace synapse::ir {

/// How far a sum is displaced: by what rounding errors add up to in practice, or can add up to.
enum class Reach : std::uint8_t { Likely, Worst };

class Variation {
 public:
  /// Each `number` below this displaces the values in other directions. The early ones tell most.
  static constexpr int kCount = 24;

  Variation(Latitude latitude, Reach reach, int number);

  /// As `evaluate`, with a view for every buffer. It refuses no subscript.
  void evaluate(const Kernel& kernel, std::span<const TensorView> buffers,
                const std::function<void()>& poll = {});

  /// What the evaluations have met.
  struct Notes {
    bool compounded = false;   ///< Something was computed from a displaced value.
    bool overflowed = false;   ///< A value is finite or not, depending on the order.
    bool hides_terms = false;  ///< A sum may move so far that a missing term would not show.
  };
  const Notes& notes() const { return notes_; }

 private:
  template <typename T>
  class Sums;
  template <typename T>
  class Displacer;

  std::uint64_t random();
  /// 1 or -1.
  int direction(std::uint64_t bits) const;

  Latitude latitude_;
  Reach reach_;
  int pattern_;    ///< Two variations share each pattern of directions,
  bool mirrored_;  ///< and the second goes the other way.
  std::uint64_t state_;
  Notes notes_;
};

/// A value counts as right within this many times the farthest that a variation lies from the
/// source's, as the variations are only a sample.
inline constexpr int kVariationSlack = 3;

}  // namespace synapse::ir
