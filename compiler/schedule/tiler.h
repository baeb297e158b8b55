#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "compiler/schedule/tree.h"

// The tiler. A user's tiles and unrolling, and the array's scratchpad blocks, all come from here.
namespace synapse::poly {

struct Cut {
  int loop = 0;  ///< Its depth in the band.
  std::int64_t size = 1;
};

/// The tile that holds each iteration of a loop.
isl::union_pw_aff tile_index(const isl::union_pw_aff& member, std::int64_t size);

/// Puts a loop over the tiles of each cut around a band of loops, in the order of the cuts. A tile
/// of one iteration keeps no loop inside. Throws UserError where the band has too few loops.
TreeNode cut_into_tiles(const TreeNode& band, std::span<const Cut> cuts);

/// A loop whose iteration is given for each tuple of the body.
TreeNode loop_around(TreeNode body, const std::function<isl::pw_aff(const isl::set&)>& member);

/// Loops over the instances' own indices, from `first` to before `end`.
TreeNode in_index_loops(int first, int end, TreeNode body);

}  // namespace synapse::poly
