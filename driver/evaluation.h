#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/frontend/mlir/import.h"
#include "driver/tensor.h"

namespace synapse::driver {

using KernelEvaluator = std::function<void(int part, const ir::Kernel& kernel,
                                           std::span<const ir::TensorView> buffers)>;

/// Evaluates a function as it was imported, part by part, on copies of its arguments and results.
/// `evaluate` gets each part that is no TileArray program. Returns a tensor for each buffer.
std::vector<Tensor> evaluate_parts(const frontend::Function& function,
                                   std::span<const ir::TensorView> inputs,
                                   const KernelEvaluator& evaluate,
                                   const std::function<void()>& poll);

/// The position in `Function::buffers`.
std::size_t buffer_position(const frontend::Function& function, const std::string& name);

}  // namespace synapse::driver
