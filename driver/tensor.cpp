#include "driver/tensor.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "compiler/ir/narrow_float.h"

namespace synapse::driver {

Tensor zeros(ir::Type type, const ir::Shape& shape) {
  return {type, shape, std::vector<std::byte>(ir::element_count(shape) * ir::byte_size(type))};
}

Tensor copy_of(const ir::TensorView& view) {
  const std::span<std::byte> bytes = bytes_of(view);
  return {view.type, view.shape, {bytes.begin(), bytes.end()}};
}

Tensor widened(const ir::TensorView& view) {
  if (!is_narrow_float(view.type)) return copy_of(view);
  Tensor wide = zeros(ir::Type::F32, view.shape);
  const ir::TensorView to = wide.view();
  for (std::int64_t at = 0, count = ir::element_count(view.shape); at < count; ++at)
    set_element(to, at, element(view, at));
  return wide;
}

std::vector<Tensor> copies_of(std::span<const ir::TensorView> views) {
  std::vector<Tensor> tensors;
  for (const ir::TensorView& view : views) tensors.push_back(copy_of(view));
  return tensors;
}

std::vector<ir::TensorView> views_of(std::span<Tensor> tensors) {
  std::vector<ir::TensorView> views;
  for (Tensor& tensor : tensors) views.push_back(tensor.view());
  return views;
}

std::span<std::byte> bytes_of(const ir::TensorView& view) {
  return {view.data,
          static_cast<std::size_t>(ir::element_count(view.shape) * ir::byte_size(view.type))};
}

long double element(const ir::TensorView& view, std::int64_t offset) {
  return with_element_type(view.type, [&](auto value) -> long double {
    std::memcpy(&value, view.data + offset * sizeof value, sizeof value);
    if (!is_narrow_float(view.type)) return value;
    return ir::from_narrow_bits(view.type, static_cast<std::uint16_t>(value));
  });
}

long double element(const ir::TensorView& view, std::int64_t offset, bool is_unsigned) {
  const long double value = element(view, offset);
  return is_unsigned && value < 0 ? value + std::ldexp(1.0L, 8 * byte_size(view.type)) : value;
}

void set_element(const ir::TensorView& view, std::int64_t offset, long double value) {
  if (is_narrow_float(view.type))
    value = static_cast<std::int16_t>(ir::to_narrow_bits(view.type, static_cast<float>(value)));
  with_element_type(view.type, [&](auto stored) {
    stored = static_cast<decltype(stored)>(value);
    std::memcpy(view.data + offset * sizeof stored, &stored, sizeof stored);
  });
}

std::string subscripts(const ir::Shape& shape, std::int64_t offset) {
  ir::Shape indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    indices[axis] = offset % shape[axis];
  }
  return fmt::format("[{}]", fmt::join(indices, ", "));
}

std::string describe(ir::Type type, const ir::Shape& shape) {
  return fmt::format("{}[{}]", ir::name(type), fmt::join(shape, ", "));
}

}  // namespace synapse::driver
