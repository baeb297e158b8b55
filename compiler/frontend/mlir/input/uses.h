#pragma once

#include <vector>

#include "compiler/frontend/mlir/module.h"

// What a function uses its integers for.
namespace synapse::frontend {

/// For each subscript of an access, the value that it is but for a cast, or else null.
std::vector<mlir::Value> plain_subscripts(mlir::Operation* op);

/// Whether a loop's bound or a buffer's size is computed from this integer.
bool sets_extent(mlir::Value value);
/// The same for a subscript or an affine condition.
bool sets_subscript(mlir::Value value);

/// The same for a value that an `scf.while` starts with, or tests.
bool starts_loop(mlir::Value value);

}  // namespace synapse::frontend
