#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/schedule/nests/nest.h"
#include "compiler/tilearray/program.h"

namespace synapse::mappings {

struct TensorAccess {
  tilearray::Tensor tensor;
  std::vector<tilearray::Affine> subscripts;

  bool uses(int loop) const;
};

/// output += left * right over a box of loops: a GEMM in any layout, a batch of them, a
/// convolution.
struct Contraction {
  std::string name;
  std::vector<tilearray::Loop> loops;
  TensorAccess output;
  TensorAccess left;
  TensorAccess right;  ///< The weights: B of a GEMM, or the filter of a convolution.
  bool starts_at_zero = false;
  std::string source;
};

std::optional<Contraction> match_contraction(const ir::Kernel& kernel, const loops::Nest& nest);

}  // namespace synapse::mappings
