#pragma once

#include "compiler/schedule/nests/nest.h"

// Rough cycles, by which orders are compared before anything is lowered. They are those of a
// middling machine, so that every array runs a kernel in the same loops.
namespace synapse::loops {

/// Of the statement's instances in the set, if all tiles worked on them.
double ideal_cycles(const ir::Statement& statement, const isl::set& instances);

/// What one launch inside a serial loop costs, however little it does.
double launch_overhead(const ir::Kernel& kernel);

/// Of all the nest's launches; infinite unless all its subscripts are plainly affine.
double likely_cycles(const ir::Kernel& kernel, const Nest& nest);

}  // namespace synapse::loops
