#pragma once

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Replaces an `scf.while` that counts up to a bound by an `scf.for`, and refuses any other.
/// MLIR 19's own pattern for this leaves the counter one step short.
void replace_with_counted_loop(mlir::Operation* op);

}  // namespace synapse::frontend
