#include "compiler/frontend/mlir/input/snapshots.h"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/IR/SymbolTable.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Interfaces/ViewLikeInterface.h>

#include "compiler/frontend/mlir/input/inserter.h"

namespace synapse::frontend {
namespace {

namespace memref = mlir::memref;

constexpr std::string_view kToTensor = "bufferization.to_tensor";

/// What may touch a buffer's elements, through any view.
struct Sharers {
  std::vector<mlir::Operation*> writers;
  int tensors = 0;
  bool are_known = true;
};

bool may_write_through(mlir::Operation* op, mlir::Value buffer) {
  const auto effects = mlir::getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const mlir::MemoryEffects::EffectInstance& effect) {
    return llvm::isa<mlir::MemoryEffects::Write>(effect.getEffect()) &&
           (!effect.getValue() || effect.getValue() == buffer);
  });
}

/// Whether all other names of these elements are views of this one, or cannot be written.
bool is_origin(mlir::Value buffer, mlir::Operation* function) {
  if (auto get = buffer.getDefiningOp<memref::GetGlobalOp>()) {
    return mlir::SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(get, get.getNameAttr())
        .getConstant();
  }
  mlir::Operation* maker = buffer.getDefiningOp();
  if (maker == nullptr) return buffer.getParentBlock()->getParentOp() == function;
  return llvm::isa<memref::AllocOp, memref::AllocaOp>(maker) ||
         name_of(maker) == "bufferization.to_memref";
}

Sharers find_sharers(mlir::Value buffer, mlir::Operation* function) {
  while (auto view = buffer.getDefiningOp<mlir::ViewLikeOpInterface>())
    buffer = view.getViewSource();
  Sharers sharers{.are_known = is_origin(buffer, function)};
  for (std::vector<mlir::Value> pending{buffer}; !pending.empty();) {
    const mlir::Value name = pending.back();
    pending.pop_back();
    for (mlir::Operation* user : name.getUsers()) {
      const bool yields =
          user->hasTrait<mlir::OpTrait::IsTerminator>() && user->getParentOp() != function;
      if (name_of(user) == kToTensor) {
        ++sharers.tensors;
      } else if (llvm::isa<mlir::ViewLikeOpInterface>(user)) {
        pending.push_back(user->getResult(0));
      } else if (yields ||
                 llvm::any_of(user->getResultTypes(), llvm::IsaPred<mlir::BaseMemRefType>)) {
        sharers.are_known = false;
      } else if (may_write_through(user, name)) {
        sharers.writers.push_back(user);
      }
    }
  }
  return sharers;
}

/// Whether one of `writers` may run while the tensor, or one that may share its place, is in use.
bool is_overwritten(mlir::Operation* snapshot, llvm::ArrayRef<mlir::Operation*> writers,
                    mlir::Block& top) {
  mlir::Operation* const first = top.findAncestorOpInBlock(*snapshot);
  mlir::Operation* last = first;
  bool is_sliced = false;
  llvm::SetVector<mlir::Operation*> users;
  users.insert(snapshot);
  for (std::size_t i = 0; i < users.size(); ++i) {
    mlir::Operation* const user = users[i];
    mlir::Operation* const outermost = top.findAncestorOpInBlock(*user);
    if (last->isBeforeInBlock(outermost)) last = outermost;
    is_sliced |= name_of(user) == "tensor.extract_slice";
    if (user->hasTrait<mlir::OpTrait::IsTerminator>() && user != outermost) users.insert(outermost);
    for (const mlir::Value result : user->getResults()) {
      if (llvm::isa<mlir::ShapedType>(result.getType()))
        users.insert(result.user_begin(), result.user_end());
    }
  }
  return llvm::any_of(writers, [&](mlir::Operation* writer) {
    // Writing the last result back is safe unless it may lie elsewhere in the same buffer.
    if (writer == last && name_of(writer) == "bufferization.materialize_in_destination") {
      return is_sliced || writer->getOperand(1) != snapshot->getOperand(0);
    }
    mlir::Operation* const outermost = top.findAncestorOpInBlock(*writer);
    return !outermost->isBeforeInBlock(first) && !last->isBeforeInBlock(outermost);
  });
}

void read_a_copy(mlir::Operation* snapshot) {
  const mlir::Value buffer = snapshot->getOperand(0);
  const auto type = llvm::dyn_cast<mlir::MemRefType>(buffer.getType());
  if (!type) fail(snapshot, "unranked memrefs are not supported");
  Inserter inserter(snapshot);
  inserter.load({"memref"});
  const mlir::Value fresh = inserter.create<memref::AllocOp>(
      snapshot->getLoc(), memref::getMixedSizes(inserter, snapshot->getLoc(), buffer),
      type.getElementType());
  inserter.add("memref.copy", {buffer, fresh}, {});
  snapshot->setOperand(
      0, inserter.createOrFold<memref::CastOp>(
             snapshot->getLoc(), mlir::MemRefType::get(type.getShape(), type.getElementType()),
             fresh));
}

}  // namespace

void protect_snapshots(mlir::Operation* function) {
  std::vector<mlir::Operation*> endangered;
  function->walk([&](mlir::Operation* op) {
    if (name_of(op) != kToTensor) return;
    const Sharers sharers = find_sharers(op->getOperand(0), function);
    if (!sharers.are_known || is_overwritten(op, sharers.writers, function->getRegion(0).front())) {
      endangered.push_back(op);
    } else if (sharers.tensors > 1) {
      op->removeAttr("writable");
    }
    op->setAttr("restrict", mlir::UnitAttr::get(op->getContext()));
  });
  llvm::for_each(endangered, read_a_copy);
}

}  // namespace synapse::frontend
