#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/systemc/array/launch.h"
#include "sim/systemc/array/program.h"

// A stream's accesses in bulk, for streams with a context of their own.
namespace synapse::sim::model {

/// What is known of a range over a whole launch.
struct RangeBounds {
  enum class Holds : std::uint8_t { Always, Never, Sometimes };
  Holds holds = Holds::Sometimes;
  /// How far its values may all fall or rise with the same answer.
  std::uint32_t room_below = 0;
  std::uint32_t room_above = 0;
};
RangeBounds bound_range(const arch::StreamRange& range, const Launch& launch,
                        const LevelValues& counter_bounds);

/// Neighbouring waves in which a stream is in range.
struct StreamSpan {
  std::uint32_t first = 0;  ///< Among the waves taken.
  Stripe stripe;
  Update update = Update::Overwrite;
  std::uint32_t row = 0;     ///< Of the launch's rows, modulo 2^32.
  std::uint32_t in_row = 0;  ///< The iterations of that row before the span.
};

class SpanCursor {
 public:
  /// Keeps references to the stream and the launch. With a `lag`, all comes so many waves later.
  SpanCursor(const Stream& stream, const Launch& launch, const LevelValues& counter_bounds,
             int lag = 0);

  /// Visits the spans among the launch's next waves.
  template <typename Visit>
  void take(std::uint32_t waves, Visit visit) {
    std::uint32_t wave = std::min(waves, waiting_);
    waiting_ -= wave;
    while (wave < waves && !silent_ && !nest_.done()) {
      const arch::LoopFunction& address = stream_->descriptor.address;
      StreamSpan span{wave,
                      {stream_->descriptor.banks, value(address), slope(address),
                       std::min(waves - wave, nest_.length() - in_row_)},
                      update_, row_, in_row_};
      if (tested_count_ == 0 || trim(span)) visit(span);
      wave += span.stripe.count;
      in_row_ += span.stripe.count;
      if (in_row_ == nest_.length()) {
        in_row_ = 0;
        ++row_;
        nest_.next_row();
      }
    }
  }

 private:
  std::int32_t slope(const arch::LoopFunction& function) const {
    return function.strides[nest_.inner_level()];
  }
  std::uint32_t value(const arch::LoopFunction& function) const {
    return launch_->start_value(function) + nest_.offset(function.strides) +
           in_row_ * slope(function);
  }
  /// Shortens the span until no range changes in it, and returns whether it is in range.
  bool trim(StreamSpan& span) const;

  const Stream* stream_;
  const Launch* launch_;
  LoopNest nest_;
  std::uint32_t waiting_;
  std::uint32_t row_ = 0;
  std::uint32_t in_row_ = 0;
  Update update_;
  bool silent_ = false;
  int tested_count_ = 0;
  std::array<int, arch::kStreamRanges> tested_{};
};

}  // namespace synapse::sim::model
