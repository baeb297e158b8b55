#pragma once

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Makes each `bufferization.to_tensor` keep the values that its buffer has at that point.
/// Bufferisation assumes that nothing else changes them, so where something may, it reads a copy.
void protect_snapshots(mlir::Operation* function);

}  // namespace synapse::frontend
