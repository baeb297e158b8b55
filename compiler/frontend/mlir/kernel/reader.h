#pragma once

#include "compiler/frontend/mlir/module.h"
#include "compiler/frontend/mlir/stated_program.h"

namespace synapse::frontend {

/// Reads a `neura.kernel`. Where it is mapped, the verifier checks that mapping on `arch`.
StatedProgram read_kernel(mlir::Operation* kernel, const arch::Architecture& arch);

/// Whether `op` is a `neura.kernel` of that dialect's operations, not a wrapper around loops.
bool is_graph(mlir::Operation* op);

}  // namespace synapse::frontend
