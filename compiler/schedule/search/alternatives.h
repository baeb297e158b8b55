#pragma once

#include <vector>

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// The ways to map a nest that are worth timing, the preferred one first: the dataflows for a
/// contraction, and a general loop for the rest. Refuses where none maps.
OrRefusal<std::vector<NestProgram>> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                                 const Target& target);

/// A user's program, with the freedom to cut it into blocks that its own nodes leave.
NestProgram as_written(const mapper::Mapped& mapped);

/// Whether only dataflows were tried, and their best time leaves an unrolled loop room to win.
bool deserves_general_loop(std::span<const NestProgram> tried, double cycles,
                           const loops::Nest& nest, const Target& target);

}  // namespace synapse::compiler
