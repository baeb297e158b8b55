#pragma once

#include "compiler/ir/kernel.h"

namespace synapse::poly {

/// What each tile of a buffer's consumers needs of it.
struct Slice {
  isl::map elements;         ///< From a tile to the elements that it reads.
  isl::union_map producers;  ///< From a tile to every instance that writes one of them.
};

/// `tiles` takes each instance of the consumers to its tile, as in
/// `{ Pool[c, y, x] -> [c, floor(y / 4)] }`. The slices of neighbouring tiles may overlap.
Slice producer_slice(const ir::Kernel& kernel, int buffer, const isl::union_map& tiles);

}  // namespace synapse::poly
