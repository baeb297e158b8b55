#include "sim/systemc/batch/signals.h"

#include <algorithm>

#include "sim/systemc/batch/kernels.h"

namespace synapse::sim::model {

Track::Track(int history, int chunk) : history_(history) {
  constexpr std::size_t kLineBytes = 64;
  const std::size_t used = sizeof(std::uint32_t) * (chunk + kOverrun);
  std::size_t room = used + kLineBytes;
  words_ = std::make_unique<std::uint32_t[]>(history + room / sizeof(std::uint32_t));
  void* start = &words_[history];
  waves_ = static_cast<std::uint32_t*>(std::align(kLineBytes, used, start, room));
}

void Firings::start(const Launch& launch) {
  nest_.emplace(launch);
  counts_.clear_history();
  in_row_ = 0;
  origin_ = 0;
  events_ = 0;
}

void Firings::fill(int waves) {
  for (int wave = 0; wave < waves;) {
    int count = 1;
    int code = nest_->code();
    if (in_row_ != 0) {
      count = std::min<std::uint32_t>(waves - wave, nest_->length() - in_row_);
      code = nest_->done() ? arch::kStepIdle : 1 + nest_->inner_level();
    }
    record(wave, count, code >= threshold_);
    wave += count;
    in_row_ += count;
    if (in_row_ == nest_->length()) {
      in_row_ = 0;
      nest_->next_row();
    }
  }
}

void Firings::record(int first, int count, bool fires) {
  if (!fires) {
    std::fill_n(counts_.waves() + first, count, std::uint32_t{events_});
    return;
  }
  for (int wave = first; wave < first + count; ++wave) {
    counts_.waves()[wave] = ++events_;
    waves_[events_ & mask_] = origin_ + wave;
  }
}

void Firings::slide(int waves) {
  counts_.slide(waves);
  origin_ += waves;
}

}  // namespace synapse::sim::model
