#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/blocking.h"

// What a blocked nest keeps in local memory. Loops are named by the statement's indices.
namespace synapse::render {

/// A copy of one read's values for a block and a chunk. It is laid out by loop, not like the
/// buffer, so any affine read can have one.
struct Chunk {
  int op = 0;
  std::optional<int> blocked;  ///< The blocked loop that it varies with.
  bool blocked_is_contiguous = false;
  std::vector<int> reduced;  ///< The chunked loop, and then the others that it varies with.
  std::int64_t depth = 1;    ///< The iterations of those others.
};

struct BlockPlan {
  std::vector<int> outer;
  std::vector<int> blocked;  ///< One or two.
  std::vector<int> reduced;  ///< The first is cut into chunks.
  std::vector<Chunk> chunks;
  poly::TileSize size;
  /// On the CPU: the vectors that stand for the registers of the last blocked loop.
  int vectors = 1;
  /// Whether every read along those is from a chunk, so that a vector may pass the block's end.
  bool padded = false;
  /// On a GPU: the largest block that a work-group's threads and shared memory hold.
  int max_side = 1;
};

BlockPlan plan_blocks(const poly::BlockableNest& nest, const poly::Tiling& tiling);

}  // namespace synapse::render
