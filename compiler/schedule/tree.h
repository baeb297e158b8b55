#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/query.h"

// An ISL schedule tree opened up for editing: a plain value, with one node for each loop.
namespace synapse::poly {

inline constexpr std::int64_t kMaxTileSize = 1 << 30;

/// A tile covers `block` * `registers` iterations of one loop.
struct TileSize {
  std::string block;  ///< A number, or the name of a size that is given at launch.
  int registers = 1;

  bool is_symbolic() const { return ir::is_identifier(block); }
  /// The iterations in a tile. Throws UserError where the block has no value, or a bad one.
  std::int64_t value(const ir::Bindings& values) const;
};

/// Tiles that stay an attribute of their band until code is generated, since a symbolic tile size
/// is not affine. In ISL's tree it is a mark, as in `tile(B, 32)` or `local_tile(B*4, B*4, B)`.
struct Tiling {
  std::vector<TileSize> sizes;  ///< Of the loops directly below, outermost first.
  bool local = false;           ///< Keep chunks and accumulators in local memory.
};

struct TreeNode {
  enum class Kind : std::uint8_t { Leaf, Loop, Sequence, Mark, Tile };

  Kind kind = Kind::Leaf;
  std::vector<TreeNode> children;           ///< One, except in a leaf or a sequence.
  std::optional<isl::union_set> instances;  ///< Of a leaf.
  std::optional<isl::union_pw_aff> member;  ///< Of a loop: the iteration that runs each instance.
  bool parallel = false;
  bool unrolled = false;
  std::string label;  ///< Of a mark.
  Tiling tiling;
};

using Members = std::vector<isl::union_pw_aff>;

TreeNode leaf(const isl::union_set& instances);
TreeNode loop(const isl::union_pw_aff& member, TreeNode body);
TreeNode mark(std::string label, TreeNode body);
/// Nested sequences are flattened and empty steps dropped; a lone step is returned as it is.
TreeNode sequence(std::vector<TreeNode> steps);

/// A band's coincident members become parallel loops, and a set becomes a sequence.
TreeNode to_tree(const isl::schedule& schedule);
isl::schedule to_schedule(const TreeNode& tree);

isl::union_set instances(const TreeNode& tree);
/// Those that belong to the named statement.
isl::union_set instances(const TreeNode& tree, const std::string& statement);
TreeNode restricted(const TreeNode& tree, const isl::union_set& kept);

/// The steps of a sequence, or else the node alone.
std::vector<TreeNode> steps(const TreeNode& tree);

/// From each of the instances to its iterations of the loops.
isl::union_map iterations(const isl::union_set& instances, const Members& members);

/// Throws UserError unless each size is a name or a number from 1 to `kMaxTileSize`.
void check_sizes(const std::vector<TileSize>& sizes);
/// The names of the symbolic tile sizes, in order of appearance.
std::vector<std::string> tile_parameters(const TreeNode& tree);

}  // namespace synapse::poly
