#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

using Subscripts = std::vector<Scalar>;

/// What a memref value stands for: a window on a buffer.
struct View {
  int buffer = 0;
  std::vector<Scalar> shape;
  std::function<Subscripts(const Subscripts&)> locate;  ///< Gives the buffer's subscripts.
  bool is_whole = false;        ///< It has all the buffer's elements, in their order.
  std::optional<Scalar> splat;  ///< The value of every element of a constant.
};

View whole_view(Body& body, int buffer);
/// The last dimensions of a buffer, under fixed first subscripts.
View trailing_view(Body& body, const Element& prefix);
/// `dropped` marks the dimensions of size 1 that the result lacks.
View subview(Body& body, const View& source, const Subscripts& offsets, const Subscripts& sizes,
             const Subscripts& strides, const std::vector<bool>& dropped);
/// Its dimension i is the source's `order[i]`.
View transpose(const View& source, const std::vector<std::size_t>& order);
/// The same elements in the same order.
View reshape(Body& body, const View& source, const ir::Shape& shape);
/// A new offset and strides over the source's buffer.
View reinterpret(Body& body, const View& source, Scalar offset, const Subscripts& sizes,
                 const Subscripts& strides);

/// Refuses sizes that are not constant.
ir::Shape constant_shape(const Body& body, const std::vector<Scalar>& sizes);

/// These refuse an access that is certain to leave the view.
Scalar read(Body& body, const View& view, const Subscripts& subscripts);
void write(Body& body, const View& view, const Subscripts& subscripts, Scalar value);
/// Between i32 and f32, it copies the bits.
void copy(Body& body, const View& from, const View& to);

}  // namespace synapse::frontend
