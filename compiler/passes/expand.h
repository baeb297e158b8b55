#pragma once

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// Spells f32 functions, and i64 arithmetic that needs both words, with the array's own operations.
/// Statements keep their names and places, and those that need the host anyway stay as they are.
Function expand_operations(Function function);

}  // namespace synapse::compiler
