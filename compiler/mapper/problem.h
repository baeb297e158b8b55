#pragma once

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/mapping.h"

// What comes before and after any search, the built-in ones or an outside mapper's.
namespace synapse::mapper {

struct Problem {
  tilearray::Program program;  ///< With its constants materialized.
  Graph graph;
  Bounds bounds;
};

/// Refuses where no II can work. Throws UserError where the program fails `tilearray::check`.
OrRefusal<Problem> pose_problem(tilearray::Program program, const Fabric& fabric);

/// The larger of the problem's bounds and of what the tiles that its program names impose.
OrRefusal<Limit> lowest_ii(const Problem& problem, const Fabric& fabric);

/// A solution by node, with a port and a context for each stream.
Mapping make_mapping(const Graph& graph, int ii, Solution solution);

}  // namespace synapse::mapper
