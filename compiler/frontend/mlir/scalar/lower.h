#pragma once

#include "compiler/frontend/mlir/module.h"

// IR at the level of scalars and branches: the `cf` and `llvm` dialects, and Neura's operations.
namespace synapse::frontend {

/// Rewrites such operations of a module that was just parsed as `arith`, `memref` and `cf`. What
/// has no such form stays, for `refuse_unread` to name if the chosen function needs it.
void lower_scalar_operations(mlir::ModuleOp module);

/// Makes conditions and loops of branches.
void lift_branches(Module& owner, mlir::ModuleOp module);

/// Fails at the first operation in or at `root` that `lower_scalar_operations` had to leave.
void refuse_unread(mlir::Operation* root);

}  // namespace synapse::frontend
