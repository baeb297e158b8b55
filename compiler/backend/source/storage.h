#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/schedule/tree.h"

// Promotion of temporaries to registers and local memory.
namespace synapse::render {

struct Storage {
  /// Its values live within one iteration of some loop, whose body declares it.
  bool local = false;
  /// The dimensions that are stored. A local buffer leaves out those that the iteration fixes.
  std::vector<int> dims;
  std::optional<std::int64_t> bytes;  ///< Unless a stored dimension is symbolic.
};

/// The storage of each buffer. Wraps the scope of each local one in a mark that `local_buffer`
/// recognises. With `max_bytes`, only a temporary of a fixed size up to that becomes local.
std::vector<Storage> assign_storage(const ir::Kernel& kernel, poly::TreeNode& tree,
                                    std::optional<std::int64_t> max_bytes);

std::optional<int> local_buffer(const std::string& label);

}  // namespace synapse::render
