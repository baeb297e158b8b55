#include "compiler/frontend/mlir/tosa/lower.h"

namespace synapse::frontend {

void lower_tosa(Module& owner, mlir::Operation* function) {
  bool tosa = false;
  function->walk([&](mlir::Operation* op) { tosa |= name_of(op).starts_with("tosa."); });
  if (!tosa) return;
  owner.run_passes(function->getParentOfType<mlir::ModuleOp>(),
                   "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor,"
                   "tosa-to-arith{include-apply-rescale})");
}

}  // namespace synapse::frontend
