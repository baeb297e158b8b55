#pragma once

#include <cstdint>
#include <map>

#include "arch/command.h"
#include "sim/engine.h"

namespace synapse::sim {

/// Divides a run's cycles among its `launch` commands. Each gets those from when the sequencer saw
/// the launch before it end until it sees this one end, and the last one gets the rest. It needs
/// only the cycle of each command, so the model and the RTL give the same shares.
class LaunchShares {
 public:
  /// The command at `position` runs in this cycle.
  void note(Cycles cycle, int position, arch::CommandKind kind, int config_banks) {
    using enum arch::CommandKind;
    const bool sets_up = kind == Clear || kind == Configure || kind == Bind;
    const bool waits_for_array =
        kind == Launch || kind == WaitArray || kind == Exited || (sets_up && config_banks == 1);
    if (!waits_for_array) return;
    if (running_) {
      charged_[latest_] += cycle - since_;
      since_ = cycle;
    }
    running_ = kind == Launch;
    if (running_) latest_ = position;
  }

  /// By the launch's position, or under -1 if there was none. They add up to `cycles`.
  std::map<int, Cycles> shares(Cycles cycles) const {
    std::map<int, Cycles> all = charged_;
    all[latest_] += cycles - since_;
    return all;
  }

  /// Whether the next `period` cycles are divided as those since `earlier`, if the commands repeat.
  bool repeats(const LaunchShares& earlier, Cycles period) const {
    return latest_ == earlier.latest_ && running_ == earlier.running_ &&
           (since_ == earlier.since_ || since_ == earlier.since_ + period);
  }

  /// Charges what has been charged since `earlier`, so many times more.
  void repeat_since(const LaunchShares& earlier, std::uint64_t times) {
    since_ += (since_ - earlier.since_) * times;
    for (auto& [position, cycles] : charged_) {
      const auto before = earlier.charged_.find(position);
      cycles += (cycles - (before == earlier.charged_.end() ? 0 : before->second)) * times;
    }
  }

 private:
  std::map<int, Cycles> charged_;
  Cycles since_ = 0;  ///< The first cycle that is not charged yet.
  int latest_ = -1;
  bool running_ = false;
};

}  // namespace synapse::sim
