#pragma once

#include <functional>

#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {

/// Handles an operation that is no loop, condition, memory access or arithmetic, or returns false.
using OtherOperation = std::function<bool(mlir::Operation*)>;

/// Imports all but the block's terminator. Throws UserError with the line of what it refuses.
void import_block(Scope& scope, mlir::Block& block, const OtherOperation& other);

/// Calls `work`, and gives the line of `op` to the events that it adds and to an error.
void at_line_of(Body& body, mlir::Operation* op, const std::function<void()>& work);

/// Whether a loop's bound or a buffer's size is computed from this integer.
bool sets_extent(mlir::Value value);
/// The same for a subscript or an affine condition.
bool sets_subscript(mlir::Value value);

}  // namespace synapse::frontend
