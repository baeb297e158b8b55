#include "compiler/frontend/mlir/input/folders.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include "compiler/frontend/mlir/input/inserter.h"

namespace synapse::frontend {
namespace {

/// These fold to NaN: the first two where one operand is a NaN, and the last where both are zeros.
constexpr std::string_view kWronglyFolded[] = {"arith.maxnumf", "arith.minnumf", "math.atan2"};

}  // namespace

void hide_from_folders(mlir::Operation* function) {
  function->walk([](mlir::Operation* op) {
    if (!llvm::is_contained(kWronglyFolded, name_of(op)) ||
        name_of(op->getParentOp()) == "neura.kernel")
      return;
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      Inserter inserter(op);
      inserter.load({"scf"});
      auto screen =
          inserter.create<mlir::scf::ExecuteRegionOp>(op->getLoc(), operand.get().getType());
      inserter.createBlock(&screen.getRegion());
      inserter.add("scf.yield", operand.get(), {});
      operand.set(screen.getResult(0));
    }
  });
}

void erase_empty_loops(mlir::Operation* function) {
  function->walk<mlir::WalkOrder::PreOrder>([](mlir::affine::AffineForOp loop) {
    llvm::SmallVector<mlir::OpFoldResult> unused;
    (void)loop->fold(unused);
    if (!loop.hasConstantBounds() || loop.getConstantLowerBound() < loop.getConstantUpperBound()) {
      return mlir::WalkResult::advance();
    }
    loop->replaceAllUsesWith(loop.getInits());
    loop->erase();
    return mlir::WalkResult::skip();
  });
}

}  // namespace synapse::frontend
