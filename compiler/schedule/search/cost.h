#pragma once

#include <optional>

#include "compiler/schedule/nests/nest.h"
#include "support/refusal.h"

// Rough costs, by which the loops' shape is chosen before anything is mapped.
namespace synapse::loops {

/// The larger of the two bounds on the program's II.
OrRefusal<int> least_ii(const tilearray::Program& program, const arch::Architecture& arch);

/// The fewest cycles for an iteration, whatever its II. A pipelined scratchpad stalls an f32 sum
/// until the one before it has reached the same element.
int least_cycles(const tilearray::Program& program, const arch::Architecture& arch);

/// The nest's lower bound on II; nothing unless it leaves the mapper room to spare.
std::optional<int> comfortable_ii(const ir::Kernel& kernel, const Nest& nest,
                                  const arch::Architecture& arch);

/// About the cycles that a program's nodes take to configure, which also measures their room.
double weight(const tilearray::Program& program);

/// About the cycles of a nest's unshared loops, for its program with those factors.
double launch_cycles(const ir::Kernel& kernel, const Nest& nest, const std::vector<int>& unroll,
                     const tilearray::Program& program, int ii, const arch::Architecture& arch);

/// Whether there are too few banks to give each tensor a group in which its loads need not meet.
bool crowds_banks(const tilearray::Program& program, int ii, const arch::Architecture& arch);

}  // namespace synapse::loops
