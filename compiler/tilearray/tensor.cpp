#include "compiler/tilearray/tensor.h"

#include <tuple>

namespace synapse::tilearray {

bool Bundling::operator==(const Bundling& other) const {
  const auto numbers = [](const Bundling& b) {
    return std::tie(b.dimension, b.parts, b.size, b.first, b.count, b.distance);
  };
  return numbers(*this) == numbers(other) &&
         (words && other.words ? *words == *other.words : words == other.words);
}

arch::Element packed_element(const Tensor& tensor) {
  using arch::Element;
  // clang-format off
  switch (tensor.type) {
    case ir::Type::I1: return Element::U8;
    case ir::Type::I8: return tensor.is_unsigned ? Element::U8 : Element::I8;
    case ir::Type::I16: return tensor.is_unsigned ? Element::U16 : Element::I16;
    case ir::Type::BF16: return Element::Bf16;
    case ir::Type::F16: return Element::F16;
    default: return Element::Word;
  }
  // clang-format on
}

bool is_bundled_innermost(const Tensor& tensor) {
  return ir::element_count(
             {tensor.shape.begin() + tensor.bundling->dimension + 1, tensor.shape.end()}) == 1;
}

bool has_whole_words(const Tensor& tensor) {
  const Bundling& b = *tensor.bundling;
  const bool is_aligned = b.size % b.parts == 0 && b.first % b.parts == 0 && b.count % b.parts == 0;
  return b.words || (is_bundled_innermost(tensor) && is_aligned && b.distance == 0);
}

}  // namespace synapse::tilearray
