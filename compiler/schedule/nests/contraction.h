#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/schedule/nests/nest.h"
#include "compiler/tilearray/program.h"
#include "support/refusal.h"

namespace synapse::loops {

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

/// The matcher, for every front end and every pattern. A refusal says what differs.
OrRefusal<Contraction> find_contraction(const ir::Kernel& kernel, const Nest& nest);

}  // namespace synapse::loops
