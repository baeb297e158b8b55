#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/codegen/executable.h"
#include "sim/engine.h"

namespace synapse::driver {

enum class Verdict : std::uint8_t { Pass, Fail, Skipped };

struct EngineReport {
  std::string name;
  sim::Counters counters;  ///< Summed over the array's stages.
  double seconds = 0;
};

struct Report {
  std::string kernel;
  std::string architecture;  ///< As `4x4 mesh`.
  int tiles = 0;
  Verdict check = Verdict::Skipped;
  std::vector<std::string> failures;
  std::uint64_t macs = 0;
  sim::Cycles compute_bound = 0;    ///< With every tile multiplying in every cycle.
  sim::Cycles bandwidth_bound = 0;  ///< With each argument and result moved once.
  double compile_seconds = 0;
  std::vector<codegen::KernelSummary> kernels;
  std::vector<EngineReport> engines;  ///< The first gives the headline figures.
};

std::string to_text(const Report& report);
/// docs/command-line.md lists the keys.
std::string to_json(const Report& report);

}  // namespace synapse::driver
