#pragma once

#include <vector>

#include "compiler/frontend/mlir/module.h"

// The element types that the kernel only stores, and does not compute in.
namespace synapse::frontend {

/// Notes that `drop_signs` leaves on a TOSA operator.
inline constexpr llvm::StringLiteral kUnsignedInput = "synapse.unsigned_input";
inline constexpr llvm::StringLiteral kUnsignedResult = "synapse.unsigned_result";

/// For each argument and then each result: whether its elements are of an unsigned type.
std::vector<bool> unsigned_parameters(mlir::Operation* function);

/// Makes every integer type signless. Fails at an operation that would then mean something else.
void drop_signs(mlir::ModuleOp module);

/// Makes each operation on bf16 or f16 scalars one on f32, whose result is then rounded.
void compute_in_f32(mlir::Operation* function);

}  // namespace synapse::frontend
