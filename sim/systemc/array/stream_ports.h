#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/systemc/array/interlock.h"
#include "sim/systemc/array/launch.h"
#include "sim/systemc/array/program.h"

namespace synapse::sim::model {

struct LaunchCost {
  std::uint64_t iterations = 0;
  Cycles stalls = 0;
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  Cycles dma_stalls = 0;  ///< Those of the stalls in which the DMA had a port that was wanted.
  bool exited = false;

  std::uint64_t waves(const Launch& launch) const { return iterations + launch.drain; }
  /// The first cycle in which the array is idle again.
  Cycles end(const Launch& launch) const {
    return launch.issued + waves(launch) * launch.ii + stalls + 1 +
           arch::launch_overhead(launch.pipeline);
  }
};

struct Request {
  int stream = 0;
  Cell cell;
  Update update = Update::Overwrite;
  int round = 0;
};

/// The address generators and the banks' arbiters, one step at a time.
class StreamPorts {
 public:
  /// Keeps references to the program and the launch.
  StreamPorts(const ArrayProgram& program, const Launch& launch, BankLayout layout,
              std::span<const ScheduledTransfer> rivals = {});

  /// The stream's address, if it advances and is in range. It then requests its bank, if it needs
  /// one. Within a step, call it in the order of the streams.
  std::optional<std::uint32_t> advance(int number, const StepHistory& history, std::uint32_t index);
  std::span<const Request> requests() const { return requests_; }
  /// Gives each request its round, adds the step to the cost, and returns the number of rounds.
  /// Call it for every step.
  int arbitrate(LaunchCost& cost);
  void end_step() { requests_.clear(); }

 private:
  static constexpr int kFunctions = 1 + arch::kStreamRanges;
  using Values = std::array<std::uint32_t, kFunctions>;
  struct Generator {
    Values start{};
    std::array<Values, arch::kLoopLevels> strides{};
    std::array<Values, arch::kLoopLevels> sums{};
  };
  /// The latest rounds in which a request was first at its ports.
  struct Bank {
    std::uint64_t read = 0;
    std::uint64_t written = 0;
  };

  /// Returns how many requests it served.
  std::size_t serve_round(int round, LaunchCost& cost);

  const ArrayProgram* program_;
  BankLayout layout_;
  std::vector<Generator> generators_;
  std::vector<Request> requests_;
  std::vector<Bank> banks_;
  std::uint64_t rounds_ = 0;
  std::optional<Interlock> interlock_;
};

}  // namespace synapse::sim::model
