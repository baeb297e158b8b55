#pragma once

#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// Rewrites the kernel in the order of `find_parallel_order`, with each statement over its new
/// loops. A piece of a statement gets `infix` and a number after its name. Returns whether it did.
bool reorder_loops(ir::Kernel& kernel, const std::string& infix);

}  // namespace synapse::compiler
