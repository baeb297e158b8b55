#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// The function of that name, or else the only one that nothing calls.
mlir::Operation* entry_function(mlir::ModuleOp module, const std::string& name);

/// Makes every `dense_resource` a plain constant. Returns a warning for each elided one.
std::vector<std::string> resolve_weights(mlir::Operation* root, std::uint64_t seed);

/// Leaves `function` as the module's only one, as loops over buffers: calls and tasks are inlined,
/// tensors are bufferised and linalg is lowered.
void lower_to_loops(Module& owner, mlir::Operation* function, bool f64_as_f32 = false,
                    bool has_exits = true);

}  // namespace synapse::frontend
