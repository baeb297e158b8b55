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
  int most_effort = 1024;  ///< Of one placement, times the groups to place.

  bool spent() const { return hops <= 0; }
};

/// Schedules and routes a graph whose groups have these tiles. A route that can only avoid the
/// others by arriving late lengthens its edge, and the graph is scheduled again.
/// `loose` gives some edges a spare step from the start, for another try after a failure.
std::optional<Solution> schedule_and_route(const Graph& graph, const Fabric& fabric,
                                           std::vector<arch::TileId> tiles, int ii, bool loose,
                                           Random& random, Budget& budget);

/// What the router must keep to, by edge, besides the tiles and times.
struct FixedRoutes {
  std::vector<bool> given;  ///< Its hops stay, though its registers' indices may change.
  std::vector<int> graces;  ///< How many steps late it may arrive.
};

/// Routes the other edges at the solution's tiles and times, which leave each enough steps.
/// Returns the edges for which it found no room, or none where it succeeds.
std::vector<int> route_at_times(const Graph& graph, const Fabric& fabric, int ii,
                                const FixedRoutes& fixed, Solution& solution);

}  // namespace synapse::mapper
