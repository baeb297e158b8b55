#pragma once

#include <optional>
#include <vector>

#include "compiler/tilearray/lowering/graph.h"

// Functions and sets of the loop indices: on the counters where they are affine, else on tiles.
namespace synapse::loops {

/// The function's value in the iterations of `domain`.
Operand index_value(Graph& graph, const isl::pw_aff& function, const isl::set& domain);

/// In the iterations of `context`: 1 in those of `wanted`, and 0 in the others.
Operand membership(Graph& graph, const isl::set& wanted, const isl::set& context);

/// Guards that pick `wanted` out of `context`; nothing where that is not convex or has a stride.
std::optional<std::vector<tilearray::Guard>> find_guards(const Loops& loops, const isl::set& wanted,
                                                         const isl::set& context);

}  // namespace synapse::loops
