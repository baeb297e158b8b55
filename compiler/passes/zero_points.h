#pragma once

#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// Multiplies out a sum of (a - x)(b - y), where x and y do not change along the sum. That leaves a
/// plain contraction, far smaller sums of a and of b, and a correction, all exact as integers wrap.
/// The new statements and temporaries are appended, with names that start with `prefix`. Any other
/// statement stays as it is.
void separate_zero_points(ir::Kernel& kernel, int statement, const std::string& prefix);

}  // namespace synapse::compiler
