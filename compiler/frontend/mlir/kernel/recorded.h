#pragma once

#include "compiler/frontend/mlir/import.h"
#include "compiler/frontend/mlir/stated_program.h"

namespace synapse::frontend {

/// A function that takes the program's inputs and runs it once, made without any MLIR. Its program
/// is not mapped yet. Throws UserError as `resolve` does.
Function function_of(const StatedProgram& stated);

}  // namespace synapse::frontend
