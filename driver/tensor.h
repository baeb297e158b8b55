#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace synapse::driver {

/// Row-major elements on the host.
struct Tensor {
  ir::Type type = ir::Type::I32;
  ir::Shape shape;
  std::vector<std::byte> bytes;

  ir::TensorView view() { return {type, shape, bytes.data()}; }
};

Tensor zeros(ir::Type type, const ir::Shape& shape);
Tensor copy_of(const ir::TensorView& view);
std::vector<Tensor> copies_of(std::span<const ir::TensorView> views);
std::vector<ir::TensorView> views_of(std::span<Tensor> tensors);
std::span<std::byte> bytes_of(const ir::TensorView& view);

/// The same values, with bf16 and f16 as f32.
Tensor widened(const ir::TensorView& view);

/// Calls `visitor` with a zero of the C++ type that holds an element, or the bits of a narrow
/// float.
template <typename Visitor>
decltype(auto) with_element_type(ir::Type type, Visitor&& visitor) {
  switch (type) {
    case ir::Type::I1:
      return visitor(std::uint8_t{});
    case ir::Type::I8:
      return visitor(std::int8_t{});
    case ir::Type::I16:
    case ir::Type::BF16:
    case ir::Type::F16:
      return visitor(std::int16_t{});
    case ir::Type::I32:
      return visitor(std::int32_t{});
    case ir::Type::I64:
      return visitor(std::int64_t{});
    case ir::Type::F32:
      return visitor(float{});
    default:
      return visitor(double{});
  }
}

/// The element at a row-major offset. A long double holds every value of every type.
long double element(const ir::TensorView& view, std::int64_t offset);
/// With `is_unsigned`, an integer's top bit is no sign.
long double element(const ir::TensorView& view, std::int64_t offset, bool is_unsigned);
/// The value must be in the range of an integer type. A float is rounded.
void set_element(const ir::TensorView& view, std::int64_t offset, long double value);

/// The subscripts of a row-major offset, as `[1, 2]`.
std::string subscripts(const ir::Shape& shape, std::int64_t offset);

/// As `i32[3, 4]`.
std::string describe(ir::Type type, const ir::Shape& shape);

}  // namespace synapse::driver
