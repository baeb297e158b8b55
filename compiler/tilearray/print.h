#pragma once

#include <functional>
#include <span>
#include <string>

#include "compiler/tilearray/program.h"

// Programs as text for people.
namespace synapse::tilearray {

/// The loops from `first` on, as in `i < 8, j < i + 1`.
std::string describe_loops(std::span<const Loop> loops, std::size_t first = 0);

/// A line for each tensor, node and ordering. `remark` may add to the end of a node's line.
std::string to_string(const Program& program,
                      const std::function<std::string(NodeId)>& remark = {});

}  // namespace synapse::tilearray
