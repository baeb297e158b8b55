#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/systemc/array/launch.h"

// The batch path's storage. A wave's number counts from the start of the present chunk of waves, so
// earlier waves are negative.
namespace synapse::sim::model {

/// A number for each wave of the chunk, and for `history` waves before it.
class Track {
 public:
  Track(int history, int chunk);

  /// Stays valid when the track is moved.
  std::uint32_t* waves() const { return waves_; }
  void clear_history() { std::fill(waves_ - history_, waves_, 0); }
  /// Starts the chunk after one of this length.
  void slide(int waves) {
    if (history_ != 0) std::copy(waves_ + waves - history_, waves_ + waves, waves_ - history_);
  }

 private:
  std::unique_ptr<std::uint32_t[]> words_;
  std::uint32_t* waves_;  ///< At the start of a cache line.
  int history_;
};

/// The waves whose step code is at least one threshold, numbered from 1 as events.
class Firings {
 public:
  /// `ring` is a power of two above the events of a chunk and its history.
  Firings(int threshold, int history, int chunk, int ring)
      : threshold_(threshold), counts_(history, chunk), waves_(ring), mask_(ring - 1) {}

  void start(const Launch& launch);
  void fill(int waves);
  void slide(int waves);

  /// The latest event at or before a wave, or 0.
  std::uint32_t latest(int wave) const { return counts_.waves()[wave]; }
  int wave(std::uint32_t event) const { return static_cast<int>(waves_[event & mask_] - origin_); }

  /// Visits each event of the chunk, with the wave in which a trigger at this stage fires for it.
  template <typename Visit>
  void for_each_event(int stage, int waves, Visit visit) const {
    const std::uint32_t last = latest(waves - 1 - stage);
    for (std::uint32_t event = latest(-1 - stage); event != last;) {
      ++event;
      visit(event, wave(event) + stage);
    }
  }

  /// Cuts the chunk before each of those waves. A part has its latest event and its bounds, and is
  /// `fresh` if it starts with that event.
  template <typename Visit>
  void for_each_part(int stage, int waves, Visit visit) const {
    int begin = 0;
    bool fresh = false;
    for_each_event(stage, waves, [&](std::uint32_t event, int fired) {
      if (fired != begin) visit(event - 1, begin, fired, fresh);
      begin = fired;
      fresh = true;
    });
    visit(latest(waves - 1 - stage), begin, waves, fresh);
  }

 private:
  void record(int first, int count, bool fires);

  int threshold_;
  Track counts_;
  std::vector<std::uint32_t> waves_;  ///< By event; counted from the launch's start, modulo 2^32.
  std::uint32_t mask_;
  std::optional<LoopNest> nest_;
  std::uint32_t in_row_ = 0;
  std::uint32_t origin_ = 0;
  std::uint32_t events_ = 0;
};

}  // namespace synapse::sim::model
