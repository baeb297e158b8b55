#pragma once

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// Computes each temporary that follows from constants alone, makes it a constant, and drops its
/// statements. One that would be far larger than those constants stays. Returns whether any went.
bool fold_constants(ir::Kernel& kernel);

}  // namespace synapse::compiler
