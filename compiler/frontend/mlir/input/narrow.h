#pragma once

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Makes an f32 of every f64: values, buffers, signatures and constants, which are rounded.
/// Fails at an operation that sees the bits of an f64.
void narrow_floats(mlir::ModuleOp module);

}  // namespace synapse::frontend
