#include "sim/systemc/array/stream_spans.h"

#include <limits>

namespace synapse::sim::model {
namespace {

constexpr std::uint32_t kLargest = std::numeric_limits<std::uint32_t>::max();

}  // namespace

RangeBounds bound_range(const arch::StreamRange& range, const Launch& launch,
                        const LevelValues& counter_bounds) {
  using enum RangeBounds::Holds;
  if (range.last == kLargest) return {Always, kLargest, kLargest};
  constexpr std::int64_t kFar = std::int64_t{1} << 33;
  std::int64_t fall = 0;
  std::int64_t rise = 0;
  for (int level = 0; level < arch::kLoopLevels; ++level) {
    const std::int64_t reach = std::int64_t{range.value.strides[level]} * counter_bounds[level];
    (reach < 0 ? fall : rise) += std::clamp(reach, -kFar, kFar);
  }
  const auto low = static_cast<std::uint32_t>(launch.start_value(range.value) + fall);
  const std::int64_t high = low + rise - fall;
  if (high <= range.last) return {Always, low, static_cast<std::uint32_t>(range.last - high)};
  if (low > range.last && high <= kLargest) {
    return {Never, low - range.last - 1, static_cast<std::uint32_t>(kLargest - high)};
  }
  return {};
}

SpanCursor::SpanCursor(const Stream& stream, const Launch& launch,
                       const LevelValues& counter_bounds, int lag)
    : stream_(&stream),
      launch_(&launch),
      nest_(launch),
      waiting_(stream.descriptor.stage + lag),
      update_(stream.update) {
  for (int range = 0; range < arch::kStreamRanges; ++range) {
    const auto holds = bound_range(stream.descriptor.ranges[range], launch, counter_bounds).holds;
    if (holds == RangeBounds::Holds::Sometimes) tested_[tested_count_++] = range;
    if (holds != RangeBounds::Holds::Never) continue;
    if (stream.chooses_update(range)) {
      update_ = Update::Overwrite;
    } else {
      silent_ = true;
    }
  }
}

bool SpanCursor::trim(StreamSpan& span) const {
  for (int i = 0; i < tested_count_; ++i) {
    const arch::StreamRange& range = stream_->descriptor.ranges[tested_[i]];
    const std::uint32_t now = value(range.value);
    const bool holds = now <= range.last;
    if (const std::int32_t step = slope(range.value); step != 0) {
      const std::uint32_t room =
          step > 0 ? (holds ? range.last : kLargest) - now : now - (holds ? 0 : range.last + 1);
      const std::uint32_t pace = step > 0 ? step : -static_cast<std::uint32_t>(step);
      span.stripe.count = std::min(span.stripe.count - 1, pace == 1 ? room : room / pace) + 1;
    }
    if (holds) continue;
    if (!stream_->chooses_update(tested_[i])) return false;
    span.update = Update::Overwrite;
  }
  return true;
}

}  // namespace synapse::sim::model
