#pragma once

#include <span>
#include <string>

#include "compiler/ir/access.h"
#include "compiler/ir/kernel.h"
#include "compiler/schedule/tree.h"

// The fuser: each tile of a consumer computes the slice of its producers that it needs. A user's
// `compute_at` and the array's own fusion both come from here.
namespace synapse::poly {

/// What each tile of a buffer's consumers needs of it.
struct Slice {
  isl::map elements;         ///< From a tile to the elements that it reads.
  isl::union_map producers;  ///< From a tile to every instance that writes one of them.
};

/// `tiles` takes each instance of the consumers to the tiles that run it, as in
/// `{ Pool[c, y, x] -> [c, floor(y / 4)] }`. The slices of neighbouring tiles may overlap.
Slice producer_slice(const ir::Accesses& accesses, const ir::Buffer& buffer,
                     const isl::union_map& tiles);
Slice producer_slice(const ir::Kernel& kernel, int buffer, const isl::union_map& tiles);

/// A producer that runs again in each tile. Its indices are the tile's, and then its own.
struct SlicedCopy {
  isl::set domain;
  isl::multi_aff tile;
  isl::multi_aff original;
};

/// `slice` takes each tile to instances of one producer.
SlicedCopy copy_for_tiles(const isl::map& slice, const std::string& name);

/// Runs the copies in the tile `loops`, just before `body`, in the order that `producers` gives
/// their originals.
void embed(std::span<TreeNode* const> loops, TreeNode& body, const TreeNode& producers,
           std::span<const SlicedCopy> copies);

/// The same order for other instances, each of which runs when its `original` did.
TreeNode pulled_back(TreeNode tree, const isl::union_pw_multi_aff& original,
                     const isl::union_set& instances);

}  // namespace synapse::poly
