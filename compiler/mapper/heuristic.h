#pragma once

#include <cstdint>
#include <optional>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"

namespace synapse::mapper {

/// Places, schedules and routes at one II, with a bounded number of attempts.
std::optional<Solution> search_heuristically(const Graph& graph, const Fabric& fabric, int ii,
                                             std::uint64_t seed);

/// Whether the step history is long enough for a schedule, however the encoder shifts it.
bool fits_history(const Solution& solution, const arch::Architecture& arch, int ii);

}  // namespace synapse::mapper
