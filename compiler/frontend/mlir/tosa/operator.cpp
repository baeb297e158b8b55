#include "compiler/frontend/mlir/tosa/operator.h"

#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>

#include <array>

// The attributes alone, which spares the header of every TOSA operation.
#define GET_ATTRDEF_CLASSES
#include <mlir/Dialect/Tosa/IR/TosaAttributes.h.inc>

namespace synapse::frontend::tosa {
namespace {

std::array<std::int64_t, 2> zero_points(mlir::Attribute info) {
  if (const auto unary = llvm::dyn_cast_if_present<mlir::tosa::UnaryOpQuantizationAttr>(info)) {
    return {unary.getInputZp(), unary.getOutputZp()};
  }
  if (const auto conv = llvm::dyn_cast_if_present<mlir::tosa::ConvOpQuantizationAttr>(info)) {
    return {conv.getInputZp(), conv.getWeightZp()};
  }
  if (const auto matmul = llvm::dyn_cast_if_present<mlir::tosa::MatMulOpQuantizationAttr>(info)) {
    return {matmul.getAZp(), matmul.getBZp()};
  }
  if (const auto padding = llvm::dyn_cast_if_present<mlir::tosa::PadOpQuantizationAttr>(info)) {
    return {padding.getInputZp(), 0};
  }
  return {0, 0};
}

}  // namespace

Operator::Operator(mlir::Operation* op) : op_(op), builder_(op->getLoc(), op) {}

Tensor Operator::input(unsigned position) {
  mlir::Value value = op_->getOperand(position);
  // An earlier result may have more of a shape than its declared type says.
  if (auto cast = value.getDefiningOp<mlir::tensor::CastOp>();
      cast && (!cast.getType().hasRank() || mlir::tensor::canFoldIntoConsumerOp(cast))) {
    value = cast.getSource();
  }
  if (!llvm::isa<mlir::RankedTensorType>(value.getType())) {
    refuse("operand {} is {}; give it a rank", position, to_text(value.getType()));
  }
  return {builder_, value};
}

Tensor Operator::input(unsigned position, std::size_t rank) {
  Tensor tensor = input(position);
  if (tensor.rank() != rank) refuse("operand {} must have rank {}", position, rank);
  return tensor;
}

Tensors Operator::inputs() {
  Tensors all;
  for (unsigned i = 0; i < op_->getNumOperands(); ++i) all.push_back(input(i));
  return all;
}

std::vector<std::int64_t> Operator::constant_input(unsigned position) const {
  mlir::Operation* source = op_->getOperand(position).getDefiningOp();
  while (source != nullptr && name_of(source) == "tosa.reshape") {
    source = source->getOperand(0).getDefiningOp();
  }
  mlir::DenseIntElementsAttr elements;
  if (source == nullptr || !mlir::matchPattern(source, mlir::m_Constant(&elements))) {
    refuse("operand {} sets the result's shape, so it must be a tosa.const", position);
  }
  // No shape needs more, and one repeated value can stand for billions.
  if (elements.size() > 1024) refuse("operand {} has too many elements", position);
  std::vector<std::int64_t> values;
  for (const llvm::APInt& element : elements) values.push_back(element.getSExtValue());
  return values;
}

mlir::Type Operator::result_element() const {
  return mlir::getElementTypeOrSelf(op_->getResult(0));
}

bool Operator::flag(llvm::StringRef name) const {
  return op_->getAttrOfType<mlir::BoolAttr>(name).getValue();
}

void Operator::require_range(llvm::StringRef name, std::int64_t value, std::int64_t least,
                             std::int64_t most) const {
  if (value < least || value > most) {
    refuse("{} must be from {} to {}, not {}", name.str(), least, most, value);
  }
}

std::int64_t Operator::integer(llvm::StringRef name, std::int64_t least, std::int64_t most) const {
  const std::int64_t value = op_->getAttrOfType<mlir::IntegerAttr>(name).getInt();
  require_range(name, value, least, most);
  return value;
}

std::vector<std::int64_t> Operator::integers(llvm::StringRef name, std::int64_t least,
                                             std::int64_t most) const {
  std::vector<std::int64_t> values;
  const mlir::Attribute array = op_->getAttr(name);
  if (const auto bytes = llvm::dyn_cast<mlir::DenseI8ArrayAttr>(array)) {
    llvm::append_range(values, bytes.asArrayRef());
  } else if (const auto words = llvm::dyn_cast<mlir::DenseI32ArrayAttr>(array)) {
    llvm::append_range(values, words.asArrayRef());
  } else {
    llvm::append_range(values, llvm::cast<mlir::DenseI64ArrayAttr>(array).asArrayRef());
  }
  for (const std::int64_t value : values) require_range(name, value, least, most);
  return values;
}

std::size_t Operator::axis() { return integer("axis", 0, input(0).type().getRank() - 1); }

Term Operator::zero_point(unsigned position, mlir::Type type) {
  const std::int64_t value = zero_points(op_->getAttr("quantization_info")).at(position);
  if (value != 0 &&
      (kind_of(type) != kIntegers || !llvm::isIntN(type.getIntOrFloatBitWidth(), value))) {
    refuse("data of type {} cannot have the zero point {}", to_text(type), value);
  }
  return number(type, value);
}

void Operator::require(Term condition, std::string_view rule) {
  const std::optional<std::int64_t> known = condition.constant();
  if (known == 0) refuse("{}", rule);
  if (known) return;
  const mlir::NamedAttribute message = builder_.getNamedAttr(
      "msg", builder_.getStringAttr(fmt::format("{}: {}", name_of(op_), rule)));
  builder_.OpBuilder::create(op_->getLoc(), builder_.getStringAttr("cf.assert"), condition.value(),
                             {}, message);
}

void Operator::require_type(mlir::Type actual, mlir::Type wanted, std::string_view what) const {
  if (actual != wanted) refuse("{} must be of {}, not {}", what, to_text(wanted), to_text(actual));
}

void Operator::require_broadcast(const Tensor& operand, const Terms& shape, std::string_view rule) {
  for (const auto [size, full] :
       llvm::zip(operand.shape, llvm::ArrayRef(shape).take_back(operand.rank()))) {
    require(size.equals(full) | size.equals(1), rule);
  }
}

void Operator::replace(const Tensors& results) {
  for (auto [declared, result] : llvm::zip_equal(op_->getResults(), results)) {
    mlir::Value value = result.value;
    if (!mlir::tensor::CastOp::areCastCompatible(value.getType(), declared.getType())) {
      refuse("these operands and attributes give {}, not {}", to_text(value.getType()),
             to_text(declared.getType()));
    }
    if (value.getType() != declared.getType()) {
      value = builder_.create<mlir::tensor::CastOp>(declared.getType(), value);
    }
    declared.replaceAllUsesWith(value);
  }
  op_->erase();
}

Elements kind_of(mlir::Type element) {
  if (element.isInteger(1)) return kBooleans;
  return llvm::isa<mlir::FloatType>(element) ? kFloats : kIntegers;
}

}  // namespace synapse::frontend::tosa
