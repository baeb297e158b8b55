#pragma once

#include <optional>

#include "arch/architecture.h"
#include "compiler/frontend/mlir/stated_program.h"
#include "compiler/schedule/nests/contraction.h"

// The contractions that the patterns replace.
namespace synapse::frontend {

/// output[m, n] += left[m, k] right[k, n] over whole buffers, where each may be transposed and have
/// batch dimensions.
struct MatrixProduct {
  loops::Contraction contraction;
  int m = 0;
  int n = 0;
  int k = 0;
};

/// A refusal says what differs.
OrRefusal<MatrixProduct> as_matrix_product(const loops::Contraction& contraction);

/// Neura's own weight-stationary form of a product that starts at zero, where all of the right
/// factor fits beside the memory tiles: the left one enters from the west, and sums leave in the
/// south. It has a tensor for each buffer.
std::optional<StatedProgram> resident_product(const ir::Kernel& kernel,
                                              const MatrixProduct& product,
                                              const arch::Architecture& arch);

}  // namespace synapse::frontend
