#include "compiler/frontend/mlir/scalar/emitter.h"

#include <llvm/ADT/StringExtras.h>

namespace synapse::frontend::scalar {

std::vector<mlir::Operation*> operations_named(mlir::Operation* root,
                                               std::initializer_list<std::string_view> names) {
  std::vector<mlir::Operation*> found;
  root->walk([&](mlir::Operation* op) {
    if (llvm::is_contained(names, name_of(op))) found.push_back(op);
  });
  return found;
}

void Emitter::check_number(mlir::Type type) const {
  if (!type.isIntOrIndexOrFloat())
    fail(op_, "{} is read for single numbers, and not for {}", name_of(op_), to_text(type));
}

mlir::Value Emitter::constant(mlir::Attribute value, mlir::Type type) {
  check_number(type);
  const auto whole = llvm::dyn_cast_if_present<mlir::IntegerAttr>(value);
  const auto real = llvm::dyn_cast_if_present<mlir::FloatAttr>(value);
  const bool is_float = llvm::isa<mlir::FloatType>(type);
  if (!whole && !(real && is_float))
    fail(op_, "{} needs a constant of type {}", name_of(op_), to_text(type));
  const std::int64_t count = !whole                         ? 0
                             : whole.getType().isInteger(1) ? whole.getValue().getBoolValue()
                                                            : whole.getValue().getSExtValue();
  if (!is_float) return integer(count, type);
  const double number = real ? real.getValueAsDouble() : static_cast<double>(count);
  return add("arith.constant", {}, type, getNamedAttr("value", getFloatAttr(type, number)))
      ->getResult(0);
}

mlir::Value Emitter::cast(mlir::Value value, mlir::Type type, bool is_unsigned) {
  const mlir::Type from = value.getType();
  check_number(from);
  check_number(type);
  if (from == type) return value;
  is_unsigned |= from.isInteger(1);
  const bool from_float = llvm::isa<mlir::FloatType>(from);
  const bool to_float = llvm::isa<mlir::FloatType>(type);
  if (from.isIndex() || type.isIndex()) {
    if (from_float || to_float) return cast(cast(value, getI32Type(), is_unsigned), type);
    return convert(is_unsigned ? "arith.index_castui" : "arith.index_cast", value, type);
  }
  if (from_float && !to_float)
    return convert(is_unsigned ? "arith.fptoui" : "arith.fptosi", value, type);
  if (to_float && !from_float)
    return convert(is_unsigned ? "arith.uitofp" : "arith.sitofp", value, type);
  const bool narrows = type.getIntOrFloatBitWidth() < from.getIntOrFloatBitWidth();
  if (to_float) return convert(narrows ? "arith.truncf" : "arith.extf", value, type);
  return convert(narrows       ? "arith.trunci"
                 : is_unsigned ? "arith.extui"
                               : "arith.extsi",
                 value, type);
}

mlir::Value Emitter::compare(llvm::StringRef predicate, mlir::Value lhs, mlir::Value rhs) {
  const bool is_float = llvm::isa<mlir::FloatType>(lhs.getType());
  llvm::SmallVector<llvm::StringRef> names;
  llvm::SplitString(is_float ? "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
                             : "eq ne slt sle sgt sge ult ule ugt uge",
                    names);
  std::string full = predicate.str();
  if (!llvm::is_contained(names, full)) full.insert(0, !is_float ? "s" : full == "ne" ? "u" : "o");
  const auto* found = llvm::find(names, full);
  if (found == names.end()) fail(op_, "{} has no comparison '{}'", name_of(op_), predicate.str());
  return add(is_float ? "arith.cmpf" : "arith.cmpi", {lhs, cast(rhs, lhs.getType())}, getI1Type(),
             getNamedAttr("predicate", getI64IntegerAttr(found - names.begin())))
      ->getResult(0);
}

mlir::Value Emitter::is_true(mlir::Value value) {
  return value.getType().isInteger(1) ? value : compare("ne", value, zero(value.getType()));
}

mlir::Value Emitter::variable(mlir::Value initial) {
  check_number(initial.getType());
  const mlir::Value memref =
      add("memref.alloca", {}, mlir::MemRefType::get({}, initial.getType()))->getResult(0);
  write(initial, memref);
  return memref;
}

mlir::Value Emitter::read(mlir::Value memref, mlir::ValueRange indices) {
  llvm::SmallVector<mlir::Value> operands{memref};
  for (const mlir::Value index : indices) operands.push_back(cast(index, getIndexType()));
  const mlir::Type element = llvm::cast<mlir::MemRefType>(memref.getType()).getElementType();
  return add("memref.load", operands, element)->getResult(0);
}

void Emitter::write(mlir::Value value, mlir::Value memref, mlir::ValueRange indices) {
  llvm::SmallVector<mlir::Value> operands{value, memref};
  for (const mlir::Value index : indices) operands.push_back(cast(index, getIndexType()));
  add("memref.store", operands, {});
}

mlir::Operation* Emitter::enter(llvm::StringRef name, mlir::ValueRange operands,
                                mlir::TypeRange results, int regions, mlir::TypeRange arguments) {
  load({name.split('.').first});
  mlir::OperationState state(op_->getLoc(), name, operands, results);
  for (int region = 0; region < regions; ++region) state.addRegion()->emplaceBlock();
  mlir::Operation* made = create(state);
  mlir::Block& first = made->getRegion(0).front();
  for (const mlir::Type type : arguments) first.addArgument(type, op_->getLoc());
  setInsertionPointToEnd(&first);
  return made;
}

}  // namespace synapse::frontend::scalar
