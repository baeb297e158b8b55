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
  /// An output-stationary tile takes turns among this many sums, a whole grid apart along the
  /// rows' loop or along the columns'. At least one of the two is 1.
  int row_sums = 1;
  int column_sums = 1;

  int sums() const { return row_sums * column_sums; }
  /// How many iterations of a loop one iteration of the program covers.
  int factor(int loop, const Grid& grid) const {
    if (loop == rows) return grid.rows * row_sums;
    return loop == columns ? grid.columns * column_sums : 1;
  }
};

/// The operation that adds each of the contraction's products to its sum.
arch::Opcode multiply_add(const Contraction& contraction);

/// The rows south of the grid that compute on the sums as they leave, one operation in each.
int finishing_rows(const Contraction& contraction);

/// `dataflow` is not `Auto`. The program's loops are the outer ones, then the period's.
tilearray::Program systolic_program(const Contraction& contraction, Dataflow dataflow,
                                    const Roles& roles, const Grid& grid,
                                    const arch::Architecture& arch);

}  // namespace synapse::mappings
