#pragma once

#include <vector>

#include "compiler/schedule/nests/contraction.h"
#include "compiler/schedule/search/options.h"
#include "mappings/grid.h"

// The dataflow library: contractions as TileArray programs, for any grid.
namespace synapse::mappings {

using compiler::Dataflow;
using loops::Contraction;
using loops::TensorAccess;

/// Which loops of a contraction a dataflow spreads over the grid, and which it streams in time.
struct Roles {
  int rows = 0;
  int columns = 0;
  std::vector<int> outer;
  std::vector<int> period;  ///< One pass through these is one array tile.
};

/// The operation that adds each of the contraction's products to its sum.
arch::Opcode multiply_add(const Contraction& contraction);

/// `dataflow` is not `Auto`. The program's loops are the outer ones, then the period's.
tilearray::Program systolic_program(const Contraction& contraction, Dataflow dataflow,
                                    const Roles& roles, const Grid& grid,
                                    const arch::Architecture& arch);

}  // namespace synapse::mappings
