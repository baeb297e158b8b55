#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"

namespace synapse::mapper {

/// A lower bound on II, and what sets it.
struct Limit {
  int ii = 1;
  std::string cause;
  std::string recurrence;  ///< Where the cause is a cycle: all of it, as in `Bounds::recurrence`.
};

/// The tiles that a search may use.
using Region = std::vector<const arch::Tile*>;

Region whole_array(const arch::Architecture& arch);

/// Refuses where no II can work: a missing unit, too few streams, or no way between tiles.
OrRefusal<void> try_feasible(const tilearray::Program& program, const Graph& graph,
                             const Fabric& fabric);

/// By edge: the fewest steps, with the distances between those tiles that the program names.
std::vector<int> least_delays(const Graph& graph, const Fabric& fabric);

/// Uses divided by supply, over every kind of unit and stream.
Limit resource_limit(const Graph& graph, const Region& region);
/// The slowest cycle, if no value had to travel. Refuses a cycle that no II satisfies.
OrRefusal<Limit> try_recurrence_limit(const tilearray::Program& program, const Graph& graph);
/// What the tiles that the program names impose: their load, their links and their distances.
OrRefusal<Limit> try_placement_limit(const tilearray::Program& program, const Graph& graph,
                                     const Fabric& fabric);

// These throw the refusal as a UserError.
void check_feasible(const tilearray::Program& program, const Graph& graph, const Fabric& fabric);
Limit recurrence_limit(const tilearray::Program& program, const Graph& graph);
Limit placement_limit(const tilearray::Program& program, const Graph& graph, const Fabric& fabric);

}  // namespace synapse::mapper
