#pragma once

#include <cstddef>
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

/// As `i32[3, 4]`.
std::string describe(ir::Type type, const ir::Shape& shape);

}  // namespace synapse::driver
