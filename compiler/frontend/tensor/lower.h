#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/frontend/tensor/graph.h"

namespace synapse::tensor {

struct TensorKernel {
  ir::Kernel kernel;
  std::map<Tensor, std::string> buffers;  ///< Of the tensors that have one.
  /// Sizes at which an index or a slice would leave its tensor, each with that tensor.
  std::vector<std::pair<isl::set, Tensor>> too_small;
};

/// A loop nest for each stored tensor, and one more to start each reduction. All else is inlined,
/// so that every subscript is affine, with no division.
TensorKernel lower(const std::string& name, const std::vector<Tensor>& inputs,
                   const std::vector<Tensor>& outputs);

}  // namespace synapse::tensor
