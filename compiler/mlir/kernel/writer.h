#pragma once

#include <mlir/IR/Builders.h>

#include <span>
#include <string>

#include "compiler/mlir/module.h"
#include "compiler/mlir/sketch.h"

namespace synapse::frontend {

/// Creates the `neura.kernel` of a sketch. `arch` is needed only where that is mapped.
mlir::Operation* lower_to_kernel(mlir::OpBuilder& builder, mlir::Location location,
                                 const Sketch& sketch, mlir::ValueRange inputs,
                                 const arch::Architecture* arch = nullptr);

/// Creates a task around that kernel, which declares what the sketch reads and writes. Its results
/// are the written inputs.
mlir::Operation* lower_to_task(mlir::OpBuilder& builder, mlir::Location location,
                               const Sketch& sketch, mlir::ValueRange inputs,
                               const arch::Architecture* arch = nullptr);

/// Adds a function of `arguments` with a task for each sketch, whose tensors it finds by name. It
/// returns the buffers that they write.
void lower_to_function(mlir::ModuleOp module, const std::string& name,
                       std::span<const tilearray::Tensor> arguments,
                       std::span<const Sketch> sketches, const arch::Architecture* arch = nullptr);

}  // namespace synapse::frontend
