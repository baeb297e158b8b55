#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/ADT/SetVector.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include "compiler/frontend/mlir/scalar/emitter.h"
#include "compiler/frontend/mlir/scalar/steps.h"

namespace synapse::frontend::scalar {
namespace {

bool is_pointer(mlir::Value value) { return to_text(value.getType()) == "!llvm.ptr"; }
bool is_address(mlir::Value value) {
  return llvm::isa<mlir::MemRefType>(value.getType()) || is_pointer(value);
}

class Addresses {
 public:
  explicit Addresses(mlir::Operation* function) : function_(function) {}

  void resolve() {
    const std::vector<mlir::Operation*> carriers = operations_named(
        function_, {"neura.grant_once", "neura.grant_always", "neura.grant_predicate", "neura.phi",
                    "neura.phi_start", "neura.reserve", "neura.ctrl_mov", "neura.data_mov",
                    "neura.gep", "neura.br", "neura.cond_br"});
    for (mlir::Operation* op : carriers) join(op);
    for (mlir::Operation* op : operations_named(function_, {"neura.load", "neura.load_indexed"}))
      give_buffer(op, 0);
    for (mlir::Operation* op : operations_named(function_, {"neura.store", "neura.store_indexed"}))
      give_buffer(op, 1);
    for (mlir::Operation* op : carriers) pass_offsets(op);
    for (mlir::Value value : passed_) value.setType(offset_type());
    for (mlir::Value unused : function_->getRegion(0).getArguments()) {
      if (is_pointer(unused) && unused.use_empty())
        unused.setType(mlir::MemRefType::get({mlir::ShapedType::kDynamic}, offset_type()));
    }
    auto signature = llvm::cast<mlir::FunctionOpInterface>(function_);
    signature.setType(mlir::FunctionType::get(function_->getContext(),
                                              function_->getRegion(0).front().getArgumentTypes(),
                                              signature.getResultTypes()));
  }

 private:
  mlir::Type offset_type() const { return mlir::IntegerType::get(function_->getContext(), 32); }

  void join(mlir::Value from, mlir::Value to) {
    if (!is_address(to)) return;
    passed_.insert(to);
    same_buffer_.unionSets(from.getAsOpaquePointer(), to.getAsOpaquePointer());
  }

  void join(mlir::Operation* op) {
    if (name_of(op) == "neura.ctrl_mov") return join(op->getOperand(0), op->getOperand(1));
    unsigned next = op->getNumSuccessors() == 2 ? 1 : 0;
    for (mlir::Block* successor : op->getSuccessors()) {
      for (const mlir::Value argument : successor->getArguments()) {
        if (next < op->getNumOperands()) join(op->getOperand(next++), argument);
      }
    }
    for (const mlir::Value result : op->getResults()) {
      join(result, result);
      for (const mlir::Value operand : llvm::make_filter_range(op->getOperands(), is_address))
        join(operand, result);
    }
  }

  mlir::Value buffer_of(mlir::Value address, mlir::Operation* user) {
    if (!passed_.contains(address)) return address;
    llvm::SmallVector<mlir::Value> roots;
    for (auto member = same_buffer_.findLeader(address.getAsOpaquePointer());
         member != same_buffer_.member_end(); ++member) {
      const mlir::Value value = mlir::Value::getFromOpaquePointer(*member);
      if (!passed_.contains(value)) roots.push_back(value);
    }
    if (roots.size() != 1) fail(user, "{} must always reach the same buffer", name_of(user));
    return roots.front();
  }

  /// The buffer comes to stand at `position`, and the address last, as a pointer's subscript or for
  /// its predicate.
  void give_buffer(mlir::Operation* op, unsigned position) {
    if (position >= op->getNumOperands() || !is_address(op->getOperand(position)))
      fail(op, "{} needs a memref or a pointer", name_of(op));
    const mlir::Value address = op->getOperand(position);
    mlir::Value buffer = buffer_of(address, op);
    const mlir::Type element = (position == 0 ? op->getResult(0) : op->getOperand(0)).getType();
    if (is_pointer(buffer)) {
      if (!llvm::is_contained(function_->getRegion(0).getArguments(), buffer) ||
          !element.isIntOrFloat())
        fail(op, "{} is read for numbers that a function's argument points to", name_of(op));
      buffer.setType(mlir::MemRefType::get({mlir::ShapedType::kDynamic}, element));
    }
    if (llvm::cast<mlir::MemRefType>(buffer.getType()).getElementType() != element)
      fail(op, "{} moves {}, but its buffer is {}", name_of(op), to_text(element),
           to_text(buffer.getType()));
    op->setOperand(position, buffer);
    op->insertOperands(op->getNumOperands(),
                       address == buffer ? Emitter(op).zero(offset_type()) : address);
  }

  void pass_offsets(mlir::Operation* op) {
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      if (is_address(operand.get()) && !passed_.contains(operand.get()))
        operand.set(Emitter(op).zero(offset_type()));
    }
  }

  mlir::Operation* function_;
  llvm::EquivalenceClasses<const void*> same_buffer_;
  llvm::SetVector<mlir::Value> passed_;  ///< The addresses that are no buffer themselves.
};

}  // namespace

void resolve_pointers(mlir::Operation* function) { Addresses(function).resolve(); }

}  // namespace synapse::frontend::scalar
