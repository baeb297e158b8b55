#pragma once

#include <llvm/IR/Function.h>

#include "compiler/frontend/c/instructions.h"

namespace synapse::frontend::c {

/// Writes a simplified function's blocks in a row, each under the condition that it runs, and each
/// loop as an `scf.while`. Gives what the function returns.
std::optional<Named> write_blocks(llvm::Function& function, Text& text, Instructions& instructions);

}  // namespace synapse::frontend::c
