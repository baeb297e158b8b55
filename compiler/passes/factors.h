#pragma once

#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// Turns a sum of f(a) g(b), added or subtracted, into a plain contraction. Each factor that needs
/// arithmetic is computed once for each of its values, into a temporary. No bit of the result
/// changes. The new names start with `prefix`, and any other statement stays as it is.
void hoist_factors(ir::Kernel& kernel, int statement, const std::string& prefix);

}  // namespace synapse::compiler
