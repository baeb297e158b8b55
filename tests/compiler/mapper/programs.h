#pragma once

#include <cstdint>

#include "arch/architecture.h"
#include "compiler/tilearray/builder.h"

// Programs that the mapper's tests share.
namespace synapse::mapper::samples {

arch::Description array(int columns, int rows, arch::Topology topology = arch::Topology::Mesh);

/// A machine whose `mul` takes 3 steps, and whose `mac` takes 5 and reads its addend after 3.
arch::Description with_late_addends(arch::Description description = {});

tilearray::Site on(int x, int y);
/// Element `offset` + the index of loop 0, of a vector.
tilearray::Stream along(int tensor, std::int64_t offset = 0);

/// C = A B for 3x3 matrices on a 4x4 array, with loads in the west and stores in the south.
tilearray::Program small_gemm();
/// C[m, n] = A[m, side] B[side, n] with B held, on every tile of a square array.
tilearray::Program weight_stationary(int side, int m, int column_blocks);
/// C[side, n] = A[side, k] B[k, n] with the sums drained southward.
tilearray::Program output_stationary(int side, int k, int column_blocks);

tilearray::Program dot_product(int length);
/// Counts the values of tensor 0 in the `bins` elements of tensor 1.
tilearray::Program histogram(int length, int bins);
/// y = x + 1 + 2 + ... + `count`, one addition after the other, all on `site` if it is a tile.
tilearray::Program additions(int count, const tilearray::Site& site = {});

struct RandomShape {
  int operations = 8;
  bool recurrences = true;
  double placed = 0;        ///< The share of nodes that name a tile.
  bool every_kind = false;  ///< Also forwards, holds, drains, delays, indices and predicates.
};
/// Loads, operations of every integer kind, reductions and stores, over two loops.
tilearray::Program random_program(std::uint64_t seed, const RandomShape& shape,
                                  const arch::Architecture& arch);

}  // namespace synapse::mapper::samples
