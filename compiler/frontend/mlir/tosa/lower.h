#pragma once

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Replaces the function's TOSA operators by linalg, tensor and arith operations, and refuses those
/// that docs/tosa.md does not list. MLIR 19's own lowering and folders get many values wrong.
void lower_tosa(Module& owner, mlir::Operation* function);

}  // namespace synapse::frontend
