#include "compiler/frontend/mlir/dialect/neura.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/DialectImplementation.h>

#include "compiler/frontend/mlir/dialect/syntax.h"

#include <neura_dialect.cpp.inc>
#define GET_TYPEDEF_CLASSES
#include <neura_typedef.cpp.inc>
#define GET_OP_CLASSES
#include <neura_op.cpp.inc>

namespace synapse::neura {
namespace {

/// `element` is the type that the access moves, where the operands show it.
mlir::LogicalResult verify_access(mlir::Operation* op, mlir::Type element) {
  mlir::MemRefType buffer;
  for (mlir::Type type : op->getOperandTypes()) {
    const auto memref = llvm::dyn_cast<mlir::MemRefType>(payload(type));
    if (memref && buffer) return op->emitOpError("takes one memref at most");
    if (memref) buffer = memref;
  }
  if (!buffer) {
    if (op->hasAttr("constants") || op->hasAttr("offsets")) {
      return op->emitOpError("needs a memref for its offsets");
    }
    return mlir::success();
  }
  if (!buffer.hasStaticShape() || !buffer.getLayout().isIdentity()) {
    return op->emitOpError("needs a memref of static shape and default layout");
  }
  const auto offsets = op->getAttrOfType<mlir::DenseI64ArrayAttr>("constants");
  if (!offsets) {
    if (op->hasAttr("subscripts") || op->hasAttr("offsets")) return mlir::success();
    return op->emitOpError("needs `constants = array<i64: ...>` or `subscripts`");
  }
  if (element != buffer.getElementType()) {
    return op->emitOpError("moves ") << element << ", but its buffer is " << buffer;
  }
  if (offsets.empty()) return op->emitOpError("`constants` cannot be empty");
  for (const std::int64_t offset : offsets.asArrayRef()) {
    if (offset < 0 || offset >= buffer.getNumElements()) {
      return op->emitOpError("has offset ") << offset << " outside " << buffer;
    }
  }
  return mlir::success();
}

}  // namespace

mlir::Type payload(mlir::Type type) {
  const auto data = llvm::dyn_cast<DataType>(type);
  return data ? data.getPayload() : type;
}

void NeuraDialect::initialize() {
  addTypes<DataType>();
  addOperations<
#define GET_OP_LIST
#include <neura_op.cpp.inc>
      >();
  allowUnknownOperations();
}

std::optional<mlir::Dialect::ParseOpHook> NeuraDialect::getParseOperationHook(
    llvm::StringRef /*name*/) const {
  return ParseOpHook(parse_short_form);
}

mlir::LogicalResult KernelOp::verifyRegions() {
  if (!llvm::equal(llvm::map_range(getBody()->getArgumentTypes(), payload), getOperandTypes())) {
    return emitOpError("needs a block argument for each input, of the same type");
  }
  auto yield = llvm::cast<YieldOp>(getBody()->getTerminator());
  if (!llvm::equal(llvm::map_range(yield.getValues().getTypes(), payload), getResultTypes())) {
    return emitOpError("must have a result for each one that it yields, of the same type");
  }
  return mlir::success();
}

mlir::LogicalResult ConstantOp::verify() {
  if (getValue().getType() == payload(getResult().getType())) return mlir::success();
  return emitOpError("has a value of another type than its result");
}

mlir::LogicalResult MacOp::verify() {
  if ((*this)->hasAttr("sources")) return mlir::success();
  if (getInputs().empty() || getInputs().size() > 2) {
    return emitOpError("takes an input, and optionally a partial sum");
  }
  const auto same = [&](mlir::Type type) { return type == getResult().getType(); };
  if (llvm::all_of(getOperandTypes(), same) && same(getForwarded().getType())) {
    return mlir::success();
  }
  return emitOpError("needs operands and results of one type");
}

mlir::LogicalResult LoadOp::verify() {
  return verify_access(*this, payload(getResult().getType()));
}

mlir::LogicalResult StoreOp::verify() {
  if (getInputs().empty()) return emitOpError("needs a value, then a memref or an address");
  return verify_access(*this, payload(getInputs().front().getType()));
}

}  // namespace synapse::neura
