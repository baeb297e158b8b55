#include "compiler/frontend/mlir/reference/narrow_floats.h"

#include <fmt/format.h>
#include <mlir/IR/AttrTypeSubElements.h>

#include "compiler/frontend/mlir/input/inserter.h"

namespace synapse::frontend {
namespace {

using Format = const llvm::fltSemantics& (*)();

bool has_16_bits(mlir::Type type) { return type.isBF16() || type.isF16(); }

llvm::APFloat in_format(llvm::APFloat value, const llvm::fltSemantics& format) {
  bool is_inexact = false;
  value.convert(format, llvm::APFloat::rmNearestTiesToEven, &is_inexact);
  return value.isNaN() ? llvm::APFloat::getQNaN(format) : value;
}

template <Format NarrowFormat>
float widen_bits(std::uint32_t bits) {
  static const std::vector<float> kValues = [] {
    std::vector<float> values(1 << 16);
    for (std::size_t at = 0; at < values.size(); ++at) {
      values[at] = in_format({NarrowFormat(), llvm::APInt(16, at)}, llvm::APFloat::IEEEsingle())
                       .convertToFloat();
    }
    return values;
  }();
  return kValues[bits & 0xffff];
}

template <Format NarrowFormat>
std::uint16_t narrow_to_bits(float value) {
  return in_format(llvm::APFloat(value), NarrowFormat()).bitcastToAPInt().getZExtValue();
}

void call_for_conversion(mlir::Operation* op) {
  const bool widens = name_of(op) == "arith.extf";
  if (!widens && name_of(op) != "arith.truncf") return;
  const mlir::Type narrow = (widens ? op->getOperand(0) : op->getResult(0)).getType();
  if (!has_16_bits(narrow)) return;
  Inserter inserter(op);
  const auto callee = mlir::FlatSymbolRefAttr::get(
      op->getContext(), fmt::format("synapse_{}_{}", widens ? "from" : "to", to_text(narrow)));
  inserter.replaceOp(op, inserter.add("func.call", op->getOperands(), op->getResultTypes(),
                                      inserter.getNamedAttr("callee", callee)));
}

}  // namespace

void hold_narrow_floats_as_bits(mlir::ModuleOp module) {
  module.walk(call_for_conversion);
  const mlir::Type bits = mlir::IntegerType::get(module.getContext(), 16);
  mlir::AttrTypeReplacer replacer;
  replacer.addReplacement([&](mlir::FloatType type) { return has_16_bits(type) ? bits : type; });
  replacer.addReplacement([&](mlir::FloatAttr number) -> mlir::Attribute {
    if (!has_16_bits(number.getType())) return number;
    return mlir::IntegerAttr::get(bits, number.getValue().bitcastToAPInt());
  });
  replacer.addReplacement([&](mlir::DenseFPElementsAttr numbers) -> mlir::Attribute {
    return has_16_bits(numbers.getElementType()) ? numbers.bitcast(bits) : numbers;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

std::vector<HostFunction> narrow_float_functions() {
  const auto address = [](auto* function) { return reinterpret_cast<void*>(function); };
  return {{"synapse_from_bf16", "(i16) -> f32", address(widen_bits<llvm::APFloat::BFloat>)},
          {"synapse_from_f16", "(i16) -> f32", address(widen_bits<llvm::APFloat::IEEEhalf>)},
          {"synapse_to_bf16", "(f32) -> i16", address(narrow_to_bits<llvm::APFloat::BFloat>)},
          {"synapse_to_f16", "(f32) -> i16", address(narrow_to_bits<llvm::APFloat::IEEEhalf>)}};
}

}  // namespace synapse::frontend
