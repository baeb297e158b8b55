#pragma once

#include <vector>

#include "compiler/frontend/mlir/reference/defined_forms.h"

// bf16 and f16 in the reference. Their conversions are LLVM's `APFloat`, as the host's own
// instructions may flush subnormals.
namespace synapse::frontend {

/// Makes an i16 of every bf16 and f16, and a call of every conversion to or from f32.
void hold_narrow_floats_as_bits(mlir::ModuleOp module);

/// What those calls name.
std::vector<HostFunction> narrow_float_functions();

}  // namespace synapse::frontend
