#pragma once

#include <optional>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/graph.h"

namespace synapse::mapper {

struct ExactResult {
  std::optional<Solution> solution;
  bool refuted = false;  ///< With no solution and no refutation, the solver ran out of work.
};

/// Decides with CaDiCaL whether the graph maps at this II, among the schedules whose length is
/// within a margin of the critical path.
ExactResult search_exactly(const Graph& graph, const Fabric& fabric, int ii);

}  // namespace synapse::mapper
