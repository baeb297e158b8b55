#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compiler/frontend/mlir/kernel/link.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// Compiles a function that `lower_to_loops` has prepared, with MLIR's own lowering, and runs it on
/// a view for each argument and then each returned value. `graphs` are its kernels, in text order,
/// which the TileArray interpreter runs.
void run_source(Module& owner, mlir::Operation* function, std::span<const KernelGraph> graphs,
                std::span<const ir::TensorView> views, const std::function<void()>& poll);

}  // namespace synapse::frontend
