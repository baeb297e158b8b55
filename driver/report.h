#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compiler/backend/array/executable.h"
#include "driver/energy.h"
#include "sim/engine.h"

namespace synapse::driver {

enum class Verdict : std::uint8_t { Pass, Fail, Skipped };

struct EngineReport {
  std::string name;
  sim::Counters counters;  ///< Summed over the array's stages.
  double seconds = 0;
};

/// Every counter, with its name.
std::span<const std::pair<const char*, std::uint64_t sim::Counters::*>> counter_fields();
void add(EngineReport& total, const sim::RunResult& stage);

struct Report {
  std::string kernel;
  std::string architecture;  ///< As `4x4 mesh`.
  int tiles = 0;             ///< 0 for the CPU or a GPU, which count no cycles.
  int bytes_per_cycle = 0;
  Verdict check = Verdict::Skipped;
  std::vector<std::string> failures;
  std::uint64_t macs = 0;
  std::uint64_t parameter_bytes = 0;  ///< What the arguments and results take in main memory.
  double compile_seconds = 0;
  std::vector<codegen::KernelSummary> kernels;
  std::vector<EngineReport> engines;
  Energy energy;        ///< Empty unless the model or the timing engine ran.
  std::string profile;  ///< The JSON of `to_profile`, if it was asked for.

  const sim::Counters& counters() const { return engines.front().counters; }
  double utilization() const;
  /// The cycles that it takes with every tile multiplying in every cycle.
  sim::Cycles compute_bound() const;
  /// The cycles that it takes to move each argument and result once, or what moved if that is less.
  sim::Cycles bandwidth_bound() const;
};

std::string to_text(const Report& report);
/// docs/command-line.md lists the keys.
std::string to_json(const Report& report);

}  // namespace synapse::driver
