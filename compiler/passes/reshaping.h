#pragma once

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// Gives each buffer the shape in which its subscripts are simplest. Its elements keep their order.
/// A vector that is read as `a[i * n + j]` becomes a matrix, and a matrix whose subscripts are the
/// quotient and the remainder of a computed offset becomes a vector.
Function reshaped(Function function);

}  // namespace synapse::compiler
