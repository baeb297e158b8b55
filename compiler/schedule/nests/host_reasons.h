#pragma once

#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace synapse::loops {

/// For each statement, why the array cannot run it; empty where it can. The array runs an i64
/// operation in 32 bits where the values provably fit, or where only their low bits matter.
/// The rest needs passes/expand.h first, as do the functions of f32.
std::vector<std::string> host_reasons(const ir::Kernel& kernel);

}  // namespace synapse::loops
