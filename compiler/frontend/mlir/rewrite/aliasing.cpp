#include "compiler/frontend/mlir/rewrite/aliasing.h"

#include <mlir/Interfaces/SideEffectInterfaces.h>

#include "compiler/frontend/mlir/dialect/taskflow.h"

namespace synapse::frontend {
namespace {

using taskflow::TaskOp;

/// Follows a memref back through tasks and casts, and through views too if asked.
mlir::Value origin(mlir::Value value, bool through_views) {
  while (true) {
    mlir::Operation* producer = value.getDefiningOp();
    if (producer == nullptr) {
      const auto argument = llvm::cast<mlir::BlockArgument>(value);
      auto task = llvm::dyn_cast<TaskOp>(argument.getOwner()->getParentOp());
      if (!task) return value;
      value = task->getOperand(argument.getArgNumber());
    } else if (auto task = llvm::dyn_cast<TaskOp>(producer)) {
      const unsigned position = llvm::cast<mlir::OpResult>(value).getResultNumber();
      value = task.getBody()->getTerminator()->getOperand(position);
    } else {
      const std::string_view name = name_of(producer);
      const bool is_view = name == "memref.subview" || name == "memref.reinterpret_cast" ||
                           name == "memref.collapse_shape" || name == "memref.expand_shape";
      if (name != "memref.cast" && !(is_view && through_views)) return value;
      value = producer->getOperand(0);
    }
  }
}

bool is_from(mlir::Value value, std::string_view name) {
  return value.getDefiningOp() != nullptr && name_of(value.getDefiningOp()) == name;
}

bool is_fresh(mlir::Value value) {
  return is_from(value, "memref.alloc") || is_from(value, "memref.alloca");
}

/// What exists before the function starts.
bool is_outside(mlir::Value value) {
  if (value.getDefiningOp() != nullptr) return is_from(value, "memref.get_global");
  mlir::Block* block = value.getParentBlock();
  return block->isEntryBlock() && name_of(block->getParentOp()) == "func.func";
}

bool may_write(mlir::Operation* op, mlir::Value buffer) {
  const auto overlaps = [&](mlir::Value value) {
    return !value || (is_buffer(value) && !are_distinct(value, buffer));
  };
  if (name_of(op) == "neura.kernel") return llvm::any_of(op->getOperands(), overlaps);
  const auto effects = mlir::getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const mlir::MemoryEffects::EffectInstance& effect) {
    return llvm::isa<mlir::MemoryEffects::Write>(effect.getEffect()) && overlaps(effect.getValue());
  });
}

mlir::Operation* last_writer_in_block(mlir::Operation* op, mlir::Value buffer) {
  while ((op = op->getPrevNode()) != nullptr) {
    if (auto task = llvm::dyn_cast<TaskOp>(op)) {
      if (auto* inner = last_writer_in_block(task.getBody()->getTerminator(), buffer)) return inner;
    } else if (may_write(op, buffer)) {
      return op;
    }
  }
  return nullptr;
}

}  // namespace

Intent declared_intent(mlir::BlockArgument argument) {
  auto task = llvm::cast<TaskOp>(argument.getOwner()->getParentOp());
  const std::size_t reads = task.getWillReads().size();
  if (argument.getArgNumber() < reads) return Intent::Read;
  return argument.getArgNumber() < reads + task.getWillWrites().size() ? Intent::Write
                                                                       : Intent::Value;
}

mlir::Value passed_value(mlir::Value value) { return origin(value, false); }

bool are_distinct(mlir::Value a, mlir::Value b) {
  a = origin(a, true);
  b = origin(b, true);
  if (!is_fresh(a)) std::swap(a, b);
  return a != b && is_fresh(a) && (is_fresh(b) || is_outside(b));
}

bool are_identical(mlir::Value a, mlir::Value b) {
  return a.getType() == b.getType() && passed_value(a) == passed_value(b);
}

mlir::Operation* last_writer(mlir::Operation* op, mlir::Value buffer) {
  if (mlir::Operation* writer = last_writer_in_block(op, buffer)) return writer;
  return llvm::isa<TaskOp>(op->getParentOp()) ? last_writer(op->getParentOp(), buffer) : nullptr;
}

void thread_results(mlir::Operation* op) {
  auto task = llvm::cast<TaskOp>(op);
  for (auto [before, after] : llvm::zip(task.getWillWrites(), task.getResults())) {
    before.replaceUsesWithIf(after, [&](mlir::OpOperand& use) {
      mlir::Operation* user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
      return user != nullptr && op->isBeforeInBlock(user);
    });
  }
}

}  // namespace synapse::frontend
