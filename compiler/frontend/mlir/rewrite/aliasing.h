#pragma once

#include <cstdint>

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

enum class Intent : std::uint8_t { Read, Write, Value };

/// The list in which its task names a block argument.
Intent declared_intent(mlir::BlockArgument argument);

/// Follows a value back through the tasks and casts that only pass it on.
mlir::Value passed_value(mlir::Value value);

/// Whether two memrefs provably share no element. Two function arguments never do.
bool are_distinct(mlir::Value a, mlir::Value b);

/// Whether two memrefs provably have the same elements in the same places.
bool are_identical(mlir::Value a, mlir::Value b);

/// The last operation before `op` that may write `buffer`, looking into and out of tasks; or null.
mlir::Operation* last_writer(mlir::Operation* op, mlir::Value buffer);

/// Makes the later users of what a new task writes take its results, and so depend on it.
void thread_results(mlir::Operation* task);

}  // namespace synapse::frontend
