#include "driver/tensor.h"

#include <fmt/format.h>

#include <cstring>

namespace synapse::driver {

Tensor zeros(ir::Type type, const ir::Shape& shape) {
  return {type, shape, std::vector<std::byte>(ir::element_count(shape) * ir::byte_size(type))};
}

Tensor copy_of(const ir::TensorView& view) {
  const std::span<std::byte> bytes = bytes_of(view);
  return {view.type, view.shape, {bytes.begin(), bytes.end()}};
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
    return value;
  });
}

void set_element(const ir::TensorView& view, std::int64_t offset, long double value) {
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
