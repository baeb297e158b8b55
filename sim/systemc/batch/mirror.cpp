#include "sim/systemc/batch/mirror.h"

#include <algorithm>
#include <cstdlib>

#include "sim/systemc/machine/vectors.h"

namespace synapse::sim::model {
namespace {

/// The addresses in order are only a stage on the way, so they go in bands that stay in the cache.
constexpr int kBandWords = 2048;

struct Band {
  Stripe stripe;
  std::uint32_t* in_order = nullptr;
  std::uint32_t* mirrored = nullptr;
  int strides = 0;
};

/// Makes room for so many words, and gives the start of a cache line.
std::uint32_t* aligned_room(std::vector<std::uint32_t>& storage, std::size_t words) {
  storage.resize(std::max(storage.size(), words + kMostLanes));
  const auto misfit = reinterpret_cast<std::uintptr_t>(storage.data()) / sizeof(std::uint32_t);
  return storage.data() + -misfit % kMostLanes;
}

}  // namespace

template <typename Visit>
void Mirror::for_each_band(Visit visit) {
  const int most = std::max(1, kBandWords / pace_ / kMostLanes) * kMostLanes;
  thread_local std::vector<std::uint32_t> storage;
  std::uint32_t* const in_order =
      aligned_room(storage, std::min<std::size_t>(std::size_t{1} * most * pace_, count_ + pace_));
  for (std::uint32_t done = 0; done < count_;) {
    const auto count = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(count_ - done, std::uint64_t{1} * most * pace_));
    const std::uint32_t address = first_ + (descends_ ? count_ - done - count : done);
    visit(Band{{group_, address, 1, count},
               in_order,
               words_ + done / pace_,
               static_cast<int>((count + pace_ - 1) / pace_)});
    done += count;
  }
}

bool Mirror::pays(const Footprint& footprint, std::uint64_t accesses) {
  constexpr std::uint64_t kCopiesPerAccess = 8;
  const std::uint64_t words = std::uint64_t{footprint.last} - footprint.first + 1;
  return words * (footprint.writes ? 2 : 1) <= kCopiesPerAccess * accesses;
}

void Mirror::fill(const Scratchpad& scratchpad, const Footprint& footprint, std::int32_t stride) {
  group_ = footprint.group;
  // Whole rows of the banks are the quickest to copy.
  const std::uint32_t in_row = (1U << group_.log2_size) - 1;
  first_ = footprint.first & ~in_row;
  count_ = (footprint.last | in_row) - first_ + 1;
  pace_ = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(std::abs(std::int64_t{stride}), 1, count_));
  descends_ = stride < 0;
  pitch_ = (count_ + pace_ - 1) / pace_;
  // An odd number of cache lines spreads the lines over the cache's sets.
  if (pitch_ >= kMostLanes) pitch_ = ((pitch_ + kMostLanes - 1) / kMostLanes | 1) * kMostLanes;
  words_ = aligned_room(storage_, pace_ * pitch_ + kMostLanes);
  if (stride == 0 || stride == 1) return scratchpad.read({group_, first_, 1, count_}, words_);
  for_each_band([&](const Band& band) {
    scratchpad.read(band.stripe, band.in_order);
    if (descends_) std::reverse(band.in_order, band.in_order + band.stripe.count);
    transpose({band.mirrored, pitch_}, {band.in_order, pace_}, band.strides, pace_);
  });
}

void Mirror::write_back(Scratchpad& scratchpad) {
  if (pace_ == 1 && !descends_) return scratchpad.write({group_, first_, 1, count_}, words_);
  for_each_band([&](const Band& band) {
    transpose({band.in_order, pace_}, {band.mirrored, pitch_}, pace_, band.strides);
    if (descends_) std::reverse(band.in_order, band.in_order + band.stripe.count);
    scratchpad.write(band.stripe, band.in_order);
  });
}

Mirror::Place Mirror::shift(std::int32_t addresses) const {
  const std::int32_t distance = descends_ ? -addresses : addresses;
  const std::int32_t rest = (distance % pace_ + pace_) % pace_;
  return {(distance - rest) / pace_, rest};
}

void Excerpt::fill(const Scratchpad& scratchpad, const Footprint& footprint, int log2_step) {
  const std::uint32_t in_row = (1U << footprint.group.log2_size) - 1;
  const std::uint32_t first = footprint.first & ~(in_row >> log2_step << log2_step);
  stripe_ = {footprint.group, first, 1 << log2_step,
             (((footprint.last | in_row) - first) >> log2_step) + 1};
  log2_step_ = log2_step;
  words_ = aligned_room(storage_, stripe_.count + kMostLanes);
  scratchpad.read(stripe_, words_);
}

}  // namespace synapse::sim::model
