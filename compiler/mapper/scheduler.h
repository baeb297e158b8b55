#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/mapper/graph.h"
#include "compiler/mapper/random.h"

namespace synapse::mapper {

/// A time for each task, given a tile for each group and the fewest steps for each edge. No two
/// tasks want one unit, stream port or immediate in one slot, and values wait as little as a greedy
/// pass can make them. Gives nothing where it finds no slots for a recurrence.
std::optional<std::vector<int>> schedule(const Graph& graph, std::span<const arch::TileId> tiles,
                                         std::span<const int> delays, int ii, Random& random);

}  // namespace synapse::mapper
