#pragma once

#include <optional>
#include <vector>

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/random.h"

namespace synapse::mapper {

struct Layout {
  std::vector<arch::TileId> tiles;  ///< By group.
  /// Tasks beyond what their tiles can do, and steps by which recurrences are too long.
  int violations = 0;
  /// Values beyond what their links can carry, if every value takes a shortest path.
  int congestion = 0;
};

/// Chooses a tile of the region for each group that has none, by simulated annealing. The number of
/// moves is proportional to `effort`. Gives nothing where the region has no tile for some group.
std::optional<Layout> place(const Graph& graph, const Fabric& fabric, const Region& region, int ii,
                            int effort, Random& random);

}  // namespace synapse::mapper
