#pragma once

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

/// Gives a temporary to each value that a loop should not compute again: one that needs a function
/// such as `exp`, or one that spares a loop with an exit from carrying its operands. No load may be
/// overtaken any more.
void hoist_invariants(Body& body);

}  // namespace synapse::frontend
