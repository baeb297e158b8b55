#include "compiler/frontend/mlir/input/narrow.h"

#include <mlir/IR/AttrTypeSubElements.h>
#include <mlir/IR/TypeUtilities.h>

namespace synapse::frontend {
namespace {

bool holds_f64(mlir::Type type) { return mlir::getElementTypeOrSelf(type).isF64(); }

void refuse_bits_of_f64(mlir::Operation* op) {
  const std::string_view name = name_of(op);
  if (!name.ends_with(".bitcast") && name != "memref.view") return;
  if (llvm::any_of(op->getOperandTypes(), holds_f64) ||
      llvm::any_of(op->getResultTypes(), holds_f64)) {
    fail(op, "{} needs all the bits of an f64, so the kernel cannot run with --f64-as-f32", name);
  }
}

llvm::APFloat as_f32(llvm::APFloat value) {
  bool is_inexact = false;
  value.convert(llvm::APFloat::IEEEsingle(), llvm::APFloat::rmNearestTiesToEven, &is_inexact);
  return value;
}

void erase_if_idle_cast(mlir::Operation* op) {
  if (name_of(op) != "arith.extf" && name_of(op) != "arith.truncf") return;
  if (op->getOperand(0).getType() != op->getResult(0).getType()) return;
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

}  // namespace

void narrow_floats(mlir::ModuleOp module) {
  module.walk(refuse_bits_of_f64);
  const mlir::Type f32 = mlir::Float32Type::get(module.getContext());
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](mlir::Float64Type) { return f32; });
  replacer.addReplacement([&](mlir::FloatAttr number) -> mlir::Attribute {
    if (!number.getType().isF64()) return number;
    return mlir::FloatAttr::get(f32, as_f32(number.getValue()));
  });
  replacer.addReplacement([&](mlir::DenseFPElementsAttr numbers) -> mlir::Attribute {
    if (!numbers.getElementType().isF64()) return numbers;
    return numbers.mapValues(
        f32, [](const llvm::APFloat& value) { return as_f32(value).bitcastToAPInt(); });
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk(erase_if_idle_cast);
}

}  // namespace synapse::frontend
