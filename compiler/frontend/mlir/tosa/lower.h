#pragma once

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Replaces the function's TOSA operators by linalg, tensor and arith operations.
void lower_tosa(Module& owner, mlir::Operation* function);

}  // namespace synapse::frontend
