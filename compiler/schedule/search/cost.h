#pragma once

#include <optional>

#include "compiler/schedule/nests/nest.h"

// Rough costs, by which the loops' shape is chosen before anything is mapped.
namespace synapse::loops {

/// The larger of the two bounds on the program's II.
int lower_bound(const tilearray::Program& program, const arch::Architecture& arch);

/// The nest's lower bound on II; nothing unless it leaves the mapper room to spare.
std::optional<int> comfortable_ii(const ir::Kernel& kernel, const Nest& nest,
                                  const arch::Architecture& arch);

/// About the cycles that a program's nodes take to configure, which also measures their room.
double weight(const tilearray::Program& program);

/// About the cycles of the item's launches in one iteration of the `shared` loops around it.
double serial_cycles(const Item& item, int shared, const arch::MainMemory& memory);

/// The power of two past which unrolling saves less than it costs to configure. It does not depend
/// on the array, so a larger one tries all that a smaller one does.
int useful_factor(const tilearray::Program& program, int shared, const arch::MainMemory& memory);

}  // namespace synapse::loops
