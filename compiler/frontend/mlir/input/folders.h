#pragma once

#include "compiler/frontend/mlir/module.h"

// Most of MLIR's passes fold what they meet, and some folders of MLIR 19 are wrong.
namespace synapse::frontend {

/// Passes the operands of each operation that would fold wrongly through an `scf.execute_region`.
void hide_from_folders(mlir::Operation* function);

/// Inside an `affine.for` that never runs, folding leaves a `min` or a `max` with no term.
void erase_empty_loops(mlir::Operation* function);

}  // namespace synapse::frontend
