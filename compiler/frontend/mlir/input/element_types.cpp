#include "compiler/frontend/mlir/input/element_types.h"

#include <mlir/IR/AttrTypeSubElements.h>
#include <mlir/IR/TypeUtilities.h>
#include <mlir/Interfaces/FunctionInterfaces.h>

#include "compiler/frontend/mlir/input/inserter.h"

namespace synapse::frontend {
namespace {

bool holds_unsigned(mlir::Type type) {
  return mlir::getElementTypeOrSelf(type).isUnsignedInteger();
}
bool is_narrow_float(mlir::Type type) { return type.isBF16() || type.isF16(); }

void note_signs(mlir::Operation* op) {
  constexpr std::string_view kMovesOnly[] = {"tosa.const",     "tosa.identity", "tosa.reshape",
                                             "tosa.transpose", "tosa.slice",    "tosa.concat",
                                             "tosa.tile",      "tosa.reverse",  "tosa.select"};
  const std::string_view name = name_of(op);
  const bool takes = llvm::any_of(op->getOperandTypes(), holds_unsigned);
  const bool gives = llvm::any_of(op->getResultTypes(), holds_unsigned);
  if (!name.starts_with("tosa.") || !(takes || gives) || llvm::is_contained(kMovesOnly, name))
    return;
  if (name != "tosa.rescale" && (name != "tosa.cast" || gives)) {
    fail(op, "{} is not defined on unsigned integers; convert them with tosa.rescale", name);
  }
  if (takes) op->setAttr(kUnsignedInput, mlir::UnitAttr::get(op->getContext()));
  if (gives) op->setAttr(kUnsignedResult, mlir::UnitAttr::get(op->getContext()));
}

void erase_if_idle_conversion(mlir::Operation* op) {
  if (name_of(op) != "builtin.unrealized_conversion_cast" && name_of(op) != "tensor.bitcast")
    return;
  if (!llvm::equal(op->getOperandTypes(), op->getResultTypes())) return;
  op->replaceAllUsesWith(op->getOperands());
  op->erase();
}

void widen_operation(mlir::Operation* op) {
  const std::string_view name = name_of(op);
  const bool computes = (name.starts_with("arith.") || name.starts_with("math.")) &&
                        name != "arith.constant" && name != "arith.select" &&
                        name != "arith.bitcast";
  if (!computes || op->getNumResults() != 1) return;
  const mlir::Type type = op->getResult(0).getType();
  if (!is_narrow_float(type) && llvm::none_of(op->getOperandTypes(), is_narrow_float)) return;

  Inserter inserter(op);
  const mlir::Type f32 = inserter.getF32Type();
  llvm::SmallVector<mlir::Value> operands;
  for (const mlir::Value operand : op->getOperands()) {
    operands.push_back(is_narrow_float(operand.getType())
                           ? inserter.convert("arith.extf", operand, f32)
                           : operand);
  }
  const mlir::Type wide = is_narrow_float(type) ? f32 : type;
  const mlir::Value value =
      name == "arith.extf" || name == "arith.truncf"
          ? inserter.convert(name, operands[0], wide)
          : inserter.add(name, operands, wide, op->getAttrDictionary().getValue())->getResult(0);
  inserter.replaceOp(op, inserter.convert("arith.truncf", value, type));
}

}  // namespace

std::vector<bool> unsigned_parameters(mlir::Operation* function) {
  auto signature = llvm::cast<mlir::FunctionOpInterface>(function);
  std::vector<bool> found;
  for (const auto types : {signature.getArgumentTypes(), signature.getResultTypes()})
    llvm::transform(types, std::back_inserter(found), holds_unsigned);
  const unsigned arguments = signature.getNumArguments();
  for (unsigned at = 0; at < found.size(); ++at) {
    if (at < arguments ? signature.getArgAttr(at, kUnsignedAttribute)
                       : signature.getResultAttr(at - arguments, kUnsignedAttribute))
      found[at] = true;
  }
  return found;
}

void drop_signs(mlir::ModuleOp module) {
  module.walk(note_signs);
  const auto signless = [](mlir::IntegerType type) {
    return mlir::IntegerType::get(type.getContext(), type.getWidth());
  };
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement(signless);
  // A number's own type says how an operation reads that attribute.
  replacer.addReplacement([](mlir::IntegerAttr number) {
    return std::pair(mlir::Attribute(number), mlir::WalkResult::skip());
  });
  replacer.addReplacement([&](mlir::DenseIntElementsAttr numbers) -> mlir::Attribute {
    const auto type = llvm::dyn_cast<mlir::IntegerType>(numbers.getElementType());
    return type && !type.isSignless() ? numbers.bitcast(signless(type)) : numbers;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  module.walk(erase_if_idle_conversion);
}

void compute_in_f32(mlir::Operation* function) { function->walk(widen_operation); }

}  // namespace synapse::frontend
