#pragma once

#include <cstdint>
#include <optional>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/router.h"

namespace synapse::mapper {

/// Places, schedules and routes at one II, with a bounded number of attempts.
std::optional<Solution> search_heuristically(const Graph& graph, const Fabric& fabric, int ii,
                                             std::uint64_t seed, Budget& budget);

}  // namespace synapse::mapper
