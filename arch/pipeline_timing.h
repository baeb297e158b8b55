#pragma once

#include <algorithm>

#include "arch/description.h"
#include "arch/pipeline.h"

namespace synapse::arch {

/// Steps from a request until the scratchpad's answer reaches the tile.
constexpr int answer_steps(const Pipeline& pipeline) {
  return pipeline.scratchpad ? pipelined_scratchpad::kLeastLoadLatency : 1;
}

/// The cycles for which a launch keeps the array busy beyond its steps and stalls.
constexpr int launch_overhead(const Pipeline& pipeline) {
  return pipeline.control + answer_steps(pipeline);
}

/// No wave that begins this many steps after an exit, or later, starts an iteration.
constexpr int exit_steps(const Pipeline& pipeline) {
  return 3 + std::min(pipeline.control, kMaxControlDepth - 1);
}

}  // namespace synapse::arch
