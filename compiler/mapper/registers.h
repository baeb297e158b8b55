#pragma once

#include <vector>

#include "compiler/mapper/graph.h"

namespace synapse::mapper {

/// A register hop: an edge, and a position among its hops.
struct HopPlace {
  int edge = 0;
  int hop = 0;
};

/// Sets `write_index` in every register hop. Returns the hops of a file whose values do not fit in
/// its cells, or nothing where all do.
std::vector<HopPlace> allocate_registers(const Graph& graph, const arch::Architecture& arch, int ii,
                                         std::vector<std::vector<Hop>>& hops);

}  // namespace synapse::mapper
