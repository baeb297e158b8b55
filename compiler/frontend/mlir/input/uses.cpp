#include "compiler/frontend/mlir/input/uses.h"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Matchers.h>

namespace synapse::frontend {
namespace {

namespace affine = mlir::affine;
namespace scf = mlir::scf;

bool reaches(mlir::Value value, bool (*is_wanted)(mlir::OpOperand&));

bool is_loop_test(mlir::OpOperand& use) {
  return llvm::isa<scf::ConditionOp>(use.getOwner()) && use.getOperandNumber() == 0;
}

bool is_loop_input(mlir::OpOperand& use) {
  return llvm::isa<scf::WhileOp>(use.getOwner()) || is_loop_test(use);
}

/// Whether it is what a loop carries and steps by a constant, or such a sum or cast of that.
bool is_counter(mlir::Value value) {
  if (mlir::Operation* maker = value.getDefiningOp()) {
    const bool is_step = name_of(maker) == "arith.addi" &&
                         mlir::matchPattern(maker->getOperand(1), mlir::m_Constant());
    return (is_step || llvm::isa<mlir::CastOpInterface>(maker)) && is_counter(maker->getOperand(0));
  }
  auto loop = llvm::dyn_cast<scf::WhileOp>(value.getParentBlock()->getParentOp());
  if (!loop || value.getParentBlock() != loop.getBeforeBody()) return false;
  mlir::Value next =
      loop.getYieldOp().getOperand(llvm::cast<mlir::BlockArgument>(value).getArgNumber());
  if (const auto passed = llvm::dyn_cast<mlir::BlockArgument>(next);
      passed && passed.getOwner() == loop.getAfterBody())
    next = loop.getConditionOp().getArgs()[passed.getArgNumber()];
  mlir::Operation* step = next.getDefiningOp();
  return step != nullptr && name_of(step) == "arith.addi" &&
         mlir::matchPattern(step->getOperand(1), mlir::m_Constant());
}

bool is_extent(mlir::OpOperand& use) {
  mlir::Operation* user = use.getOwner();
  if (name_of(user) == "arith.cmpi")
    return is_counter(user->getOperand(1 - use.getOperandNumber())) &&
           reaches(user->getResult(0), is_loop_test);
  if (llvm::isa<scf::WhileOp>(user)) return false;
  if (llvm::isa<scf::IfOp>(user)) return false;
  if (llvm::isa<affine::AffineForOp, scf::ForOp>(user)) {
    return use.getOperandNumber() + user->getNumResults() < user->getNumOperands();
  }
  return llvm::isa<affine::AffineParallelOp, scf::ParallelOp>(user) ||
         (user->getNumResults() == 1 && llvm::isa<mlir::MemRefType>(user->getResult(0).getType()));
}

bool is_subscript(mlir::OpOperand& use) {
  return use.get().getType().isIndex() &&
         llvm::isa<affine::AffineLoadOp, affine::AffineStoreOp, affine::AffineIfOp,
                   mlir::memref::LoadOp, mlir::memref::StoreOp>(use.getOwner());
}

bool reaches(mlir::Value value, bool (*is_wanted)(mlir::OpOperand&)) {
  llvm::SetVector<mlir::Value> reached;
  reached.insert(value);
  for (std::size_t i = 0; i < reached.size(); ++i) {
    for (mlir::OpOperand& use : reached[i].getUses()) {
      if (is_wanted(use)) return true;
      mlir::Operation* user = use.getOwner();
      if (mlir::isPure(user)) reached.insert(user->result_begin(), user->result_end());
    }
  }
  return false;
}

}  // namespace

std::vector<mlir::Value> plain_subscripts(mlir::Operation* op) {
  std::vector<mlir::Value> values;
  const auto indices = [&] { return op->getOperands().drop_front(2 - op->getNumResults()); };
  if (llvm::isa<mlir::memref::LoadOp, mlir::memref::StoreOp>(op)) {
    llvm::append_range(values, indices());
  } else if (llvm::isa<affine::AffineLoadOp, affine::AffineStoreOp>(op)) {
    for (auto result : op->getAttrOfType<mlir::AffineMapAttr>("map").getValue().getResults()) {
      const auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(result);
      values.push_back(dimension ? indices()[dimension.getPosition()] : mlir::Value());
    }
  }
  for (mlir::Value& value : values) {
    if (auto cast = value ? value.getDefiningOp<mlir::arith::IndexCastOp>() : nullptr) {
      value = cast.getIn();
    }
  }
  return values;
}

bool sets_extent(mlir::Value value) { return reaches(value, is_extent); }
bool sets_subscript(mlir::Value value) { return reaches(value, is_subscript); }

bool starts_loop(mlir::Value value) { return reaches(value, is_loop_input); }

}  // namespace synapse::frontend
