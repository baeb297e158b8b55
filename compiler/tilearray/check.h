#pragma once

#include <string>

#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// What a node does, as in `load of A` or `fadd`.
std::string operation_name(const Program& program, NodeId id);

/// A node as a message names it, as in `load of A on tile (0, 2) at gemm.py:14`.
std::string describe(const Program& program, NodeId id);

/// Throws UserError, naming the node, where a program breaks a rule of program.h. What depends on
/// the architecture is left to the mapper.
void check(const Program& program);

}  // namespace synapse::tilearray
