#pragma once

#include <optional>

#include "compiler/schedule/nests/nest.h"
#include "support/refusal.h"

// Rough costs, by which the loops' shape is chosen before anything is mapped.
namespace synapse::loops {

/// The most source iterations that the compiler puts in one iteration of a general loop.
inline constexpr int kMaxUnroll = 16;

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

/// The power of two past which unrolling saves less than it costs to configure. It does not depend
/// on the array, so a larger one tries all that a smaller one does. An iteration takes
/// `cycles_each`.
int useful_factor(const tilearray::Program& program, int shared, const arch::MainMemory& memory,
                  int cycles_each = 1);

}  // namespace synapse::loops
