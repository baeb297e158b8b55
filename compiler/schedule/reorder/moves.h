#pragma once

#include <optional>
#include <vector>

#include "compiler/schedule/nests/components.h"

// Other orders for a group of pieces within one iteration of its open loops. Each keeps every
// dependence, so that even a float sum is still added in the source's order.
namespace synapse::loops {

/// With each loop of the band that ISL's scheduler finds outermost, with their wavefront outermost,
/// and in strips that each run as a wavefront.
std::vector<Timeline> other_outer_loops(const Timeline& group, const PieceDependences& dependences);

/// A lone piece, cut at the planes of instances whose values all the others read.
std::optional<Timeline> split_at_sources(const ir::Kernel& kernel, const Timeline& group);

/// The next loop in blocks. What a block's other work does not wait for runs after it, for the
/// whole block at once; or what waits for none of it runs first. That makes matrix products.
std::vector<Timeline> in_blocks_of_steps(const ir::Kernel& kernel, const Timeline& group,
                                         const PieceDependences& dependences);

}  // namespace synapse::loops
