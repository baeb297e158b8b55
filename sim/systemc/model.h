#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "arch/architecture.h"
#include "sim/engine.h"
#include "sim/systemc/activity.h"
#include "sim/systemc/probe.h"
#include "support/error.h"

// The `systemc` and `timing` engines. Each keeps its own copy of the architecture.
namespace synapse::sim {

/// Ends a run of the timing engine that reaches a step whose cycles only values can tell.
class DependsOnData : public UserError {
 public:
  explicit DependsOnData(const std::string& cause)
      : UserError("the cycle count depends on data, as {}: use --engine systemc", cause) {}
};

/// `Auto` evaluates a launch by batch wherever that is legal, and else a wave at a time. `Step`
/// runs each tile, which a probe or a waveform implies.
enum class Path : std::uint8_t { Auto, Step };

struct ModelOptions {
  Path path = Path::Auto;
  StepProbe probe;
  CommandProbe command_probe;
  std::size_t max_intervals = 0;
  /// CGRAs run on threads of their own. Main memory must allow that, and never call `wait`.
  bool threads = false;
  /// Unless empty, main memory is this, and is as fast as described. The DMA may then skip the
  /// socket.
  std::span<std::uint32_t> plain_memory;
};

struct LaunchCounts {
  std::uint64_t batched = 0;
  std::uint64_t stepped = 0;     ///< By tiles or by waves.
  std::uint64_t timed = 0;       ///< By the timing engine, without those that it skipped.
  std::uint64_t multiplied = 0;  ///< Those among the batched that were products of matrices.
};

class ModelEngine : public Engine {
 public:
  /// Both describe the latest run.
  virtual LaunchCounts launch_counts() const = 0;
  virtual const Activity& activity() const = 0;
};

/// SystemC is not thread-safe: run one engine at a time in a process.
std::unique_ptr<ModelEngine> make_systemc_engine(const arch::Architecture& arch,
                                                 ModelOptions options = {});

/// Computes no value, and ignores the memory span, which may be empty. Each run starts from reset.
/// Throws UserError where the timing depends on data. Of the options, it reads `max_intervals`.
std::unique_ptr<ModelEngine> make_timing_engine(const arch::Architecture& arch,
                                                const ModelOptions& options = {});

/// The timing engine's count, or nothing if that depends on data, the image or its run fails, or
/// the limit is passed.
std::optional<Cycles> count_cycles(const arch::Image& image, const arch::Architecture& arch,
                                   Cycles cycle_limit = RunOptions{}.cycle_limit);

}  // namespace synapse::sim
