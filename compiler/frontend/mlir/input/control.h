#pragma once

#include <functional>

#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {

/// Handles an operation that is no loop, condition, memory access or arithmetic, or returns false.
using OtherOperation = std::function<bool(mlir::Operation*)>;

/// Imports all but the block's terminator. Throws UserError with the line of what it refuses.
void import_block(Scope& scope, mlir::Block& block, const OtherOperation& other, bool has_exits);

/// Calls `work`, and gives the line of `op` to the events that it adds and to an error.
void at_line_of(Body& body, mlir::Operation* op, const std::function<void()>& work);

}  // namespace synapse::frontend
