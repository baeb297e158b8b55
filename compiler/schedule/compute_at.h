#pragma once

#include <string>

#include "compiler/schedule/schedule.h"

namespace synapse::poly {

/// Fuses a temporary's producers into each nest that reads it: inside that nest's first `depth`
/// loops, they compute just the slice that one iteration needs, again where slices overlap. The
/// temporary gains a dimension for each of those loops, which the renderer contracts away.
///
/// Returns a kernel whose order is the fused schedule. Throws UserError where the result could
/// differ, naming the dependence.
ir::Kernel compute_at(const ir::Kernel& kernel, const Schedule& schedule, int buffer, int depth);

/// Moves each nest that only gives a buffer its first values into the fused loops that use them
/// next, as far as one iteration has an element to itself. Each tile then makes its results whole.
TreeNode start_in_tiles(const ir::Kernel& kernel, const TreeNode& tree);

/// The statements that read the buffer and do not write it.
std::vector<std::string> consumers(const ir::Kernel& kernel, int buffer);

}  // namespace synapse::poly
