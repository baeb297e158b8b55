#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "arch/architecture.h"
#include "sim/engine.h"
#include "sim/systemc/probe.h"

// The `systemc` and `timing` engines. Each keeps its own copy of the architecture.
namespace synapse::sim {

/// `Auto` evaluates a launch by batch wherever that is legal. A probe or a waveform implies `Step`.
enum class Path : std::uint8_t { Auto, Step };

struct ModelOptions {
  Path path = Path::Auto;
  StepProbe probe;
};

/// How the launches of the latest run were evaluated.
struct LaunchCounts {
  std::uint64_t batched = 0;
  std::uint64_t stepped = 0;
};

class ModelEngine : public Engine {
 public:
  virtual LaunchCounts launch_counts() const = 0;
};

/// SystemC is not thread-safe: run one engine at a time in a process.
std::unique_ptr<ModelEngine> make_systemc_engine(const arch::Architecture& arch,
                                                 ModelOptions options = {});

/// Computes no value, and ignores the memory span, which may be empty. Each run starts from reset.
/// Throws UserError where the timing depends on data.
std::unique_ptr<Engine> make_timing_engine(const arch::Architecture& arch);

/// The timing engine's count, or nothing if it refuses, the run fails, or the limit is passed.
std::optional<Cycles> count_cycles(const arch::Image& image, const arch::Architecture& arch,
                                   Cycles cycle_limit = RunOptions{}.cycle_limit);

}  // namespace synapse::sim
