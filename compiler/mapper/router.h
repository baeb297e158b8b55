#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/random.h"

namespace synapse::mapper {

/// The hops that all attempts at one II may still weigh.
struct Budget {
  std::int64_t hops = 0;

  bool spent() const { return hops <= 0; }
};

/// Schedules and routes a graph whose groups have these tiles. A route that can only avoid the
/// others by arriving late lengthens its edge, and the graph is scheduled again.
/// `loose` gives some edges a spare step from the start, for another try after a failure.
std::optional<Solution> schedule_and_route(const Graph& graph, const Fabric& fabric,
                                           std::vector<arch::TileId> tiles, int ii, bool loose,
                                           Random& random, Budget& budget);

}  // namespace synapse::mapper
