#pragma once

#include <vector>

#include "compiler/mapper/bounds.h"

namespace synapse::mapper {

/// The smallest II in which every cycle fits, with `delays` by edge, and the cycle that needs it.
/// Refuses a cycle that fits in none.
OrRefusal<Limit> slowest_cycle(const tilearray::Program& program, const Graph& graph,
                               const std::vector<int>& delays);

}  // namespace synapse::mapper
