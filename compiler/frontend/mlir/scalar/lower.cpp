#include "compiler/frontend/mlir/scalar/lower.h"

#include <mlir/Transforms/RegionUtils.h>

#include "compiler/frontend/mlir/dialect/neura.h"
#include "compiler/frontend/mlir/scalar/emitter.h"
#include "compiler/frontend/mlir/scalar/steps.h"

namespace synapse::frontend {
namespace {

/// Stands for the body of a function that could not be lowered, and says why.
constexpr llvm::StringLiteral kUnread = "neura.unread";

/// Whether only the steps of this folder can read the operation. The others of Neura's are a
/// kernel's graph for the array.
bool is_scalar(mlir::Operation* op) {
  if (!op->isRegistered() || name_of(op).starts_with("llvm.")) return true;
  if (auto kernel = llvm::dyn_cast<neura::KernelOp>(op)) return !kernel.getIterArgsInit().empty();
  return name_of(op).starts_with("neura.") && !llvm::isa<neura::KernelOp>(op->getParentOp());
}

void leave_unread(mlir::Operation* function, const std::string& reason) {
  mlir::Region& body = function->getRegion(0);
  body.dropAllReferences();
  body.getBlocks().clear();
  mlir::OpBuilder builder(function->getContext());
  const auto signature = function->getAttrOfType<mlir::TypeAttr>("function_type");
  const auto types = llvm::cast<mlir::FunctionType>(signature.getValue()).getInputs();
  builder.createBlock(&body, {}, types,
                      llvm::SmallVector<mlir::Location>(types.size(), function->getLoc()));
  builder.create(function->getLoc(), builder.getStringAttr(kUnread), {}, {},
                 builder.getNamedAttr("reason", builder.getStringAttr(reason)));
}

}  // namespace

void lower_scalar_operations(mlir::ModuleOp module) {
  for (mlir::Operation* function : scalar::operations_named(module, {"func.func"})) {
    bool has_scalars = false;
    function->walk([&](mlir::Operation* op) { has_scalars |= is_scalar(op); });
    if (!has_scalars) continue;
    try {
      scalar::unfold_operands(function);
      scalar::resolve_pointers(function);
      scalar::build_loops(function);
      scalar::replace_operations(function);
    } catch (const UserError& error) {
      leave_unread(function, error.what());
    }
  }
}

void lift_branches(Module& owner, mlir::ModuleOp module) {
  bool has_branches = false;
  module.walk([&](mlir::Operation* op) { has_branches |= op->getNumSuccessors() > 0; });
  if (!has_branches) return;
  mlir::IRRewriter rewriter(owner.context());
  (void)mlir::eraseUnreachableBlocks(rewriter, module->getRegions());
  owner.run_passes(module, "mem2reg,lift-cf-to-scf");
  // Values that no path uses are left undefined.
  for (mlir::Operation* op : scalar::operations_named(module, {"ub.poison"})) {
    scalar::Emitter emit(op);
    emit.replaceOp(op, emit.zero(op->getResult(0).getType()));
  }
}

void refuse_unread(mlir::Operation* root) {
  for (mlir::Operation* op : scalar::operations_named(root, {kUnread}))
    throw UserError("{}", op->getAttrOfType<mlir::StringAttr>("reason").str());
}

}  // namespace synapse::frontend
