#pragma once

#include <mlir/IR/Builders.h>

#include <span>

#include "compiler/frontend/mlir/import.h"
#include "compiler/frontend/mlir/module.h"
#include "compiler/frontend/mlir/stated_program.h"

namespace synapse::frontend {

/// Creates the `neura.kernel` of a sketch. `arch` is needed only where that is mapped.
mlir::Operation* lower_to_kernel(mlir::OpBuilder& builder, mlir::Location location,
                                 const StatedProgram& sketch, mlir::ValueRange inputs,
                                 const arch::Architecture* arch = nullptr);

/// Creates a task around that kernel, which declares what the sketch reads and writes. Its results
/// are the written inputs.
mlir::Operation* lower_to_task(mlir::OpBuilder& builder, mlir::Location location,
                               const StatedProgram& sketch, mlir::ValueRange inputs,
                               const arch::Architecture* arch = nullptr);

/// Adds a function of the sketch's name and tensors, whose one task runs it. It returns what the
/// sketch writes.
void lower_to_function(mlir::ModuleOp module, const StatedProgram& sketch);

/// Adds a function with the buffers and results of `source`, and a task for each sketch, whose
/// tensors it finds by name.
mlir::Operation* lower_to_function(mlir::ModuleOp module, const Function& source,
                                   std::span<const StatedProgram> sketches,
                                   const arch::Architecture& arch);

}  // namespace synapse::frontend
