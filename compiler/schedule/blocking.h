#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/schedule/schedule.h"

// The three tilings with local memory: blocks of one or two loops, with or without registers.
namespace synapse::poly {

/// A statement that is alone in a rectangular nest, and combines values into the element that its
/// free loops name.
struct BlockableNest {
  const ir::Statement* statement = nullptr;
  std::vector<int> free;     ///< Indices of the statement, outermost first.
  std::vector<int> reduced;  ///< The others.
};

/// The index that the loop runs over, if it is a plain one.
std::optional<int> plain_index(const TreeNode& loop, const isl::set& domain);

/// Looks through a tiling at the top.
std::optional<BlockableNest> find_blockable(const ir::Kernel& kernel, const TreeNode& nest);

struct Blocking {
  std::string block;  ///< A number or a name.
  int registers = 1;
  int dimensions = 2;
};

/// Tiles each reduction of the kernel or, if there is none, each nest that can be: its last free
/// loops in blocks of `block` * `registers`, and its first reduced loop in chunks of `block`. This
/// replaces an earlier blocking. Throws UserError where no nest is blockable.
void tile_blocks(const ir::Kernel& kernel, Schedule& schedule, const Blocking& blocking);

/// Whether some nest is a blockable reduction.
bool has_blockable_reduction(const ir::Kernel& kernel, const TreeNode& tree);

}  // namespace synapse::poly
