#pragma once

#include <string>
#include <string_view>

#include "driver/tensor.h"

// NumPy's arrays, and its `.npy` format.
namespace synapse::driver {

/// An array as its user brought it, before it is converted to an argument's type.
struct Array {
  Tensor tensor;
  bool is_unsigned = false;
};

/// `descriptor` is NumPy's, as `<i4`. `origin` names the array in messages.
Array make_array(std::string_view descriptor, const ir::Shape& shape, std::string_view bytes,
                 const std::string& origin);

/// Reads format versions 1 to 3, in either byte order and either element order.
Array parse_npy(std::string_view file, const std::string& origin);
/// NumPy has no bf16, which is therefore written as f32.
std::string to_npy(const ir::TensorView& view);
std::string to_npy(const ir::TensorView& view, bool is_unsigned);

/// As `<i4`, and as `int32`. The descriptor of bf16 is the one that `ml_dtypes` gives it, `<V2`.
std::string numpy_descriptor(ir::Type type);
std::string numpy_descriptor(ir::Type type, bool is_unsigned);
std::string_view numpy_name(ir::Type type);

}  // namespace synapse::driver
