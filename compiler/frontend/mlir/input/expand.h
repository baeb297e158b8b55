#pragma once

#include "compiler/frontend/mlir/module.h"

// Rewrites that spell rarer operations with those that the importer and MLIR's passes take.
namespace synapse::frontend {

/// Replaces calls of the C library's mathematics, which `function` has no body for.
void replace_library_calls(mlir::Operation* function);

/// Expands what has no lowering of its own, such as a softmax or a counted `scf.while`.
void expand_operations(mlir::Operation* function);

/// After bufferisation: where a loop or a condition yielded a tensor, and now has several buffers
/// to give, it copies into one instead.
void pass_buffers_by_copy(mlir::Operation* function);

/// Front ends write an open end of a slice as the largest index, which here has 32 bits.
void narrow_extreme_indices(mlir::Operation* function);

/// Asserts that the dynamic sizes of each linalg operation's buffers agree.
void assert_equal_sizes(mlir::Operation* function);

}  // namespace synapse::frontend
