#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

using Subscripts = std::vector<Scalar>;

struct Packing;

/// What a memref value stands for: a window on a buffer.
struct View {
  int buffer = 0;
  std::vector<Scalar> shape;
  std::function<Subscripts(const Subscripts&)> locate;  ///< Gives the buffer's subscripts.
  bool is_whole = false;        ///< It has all the buffer's elements, in their order.
  std::optional<Scalar> splat;  ///< The value of every element of a constant.
  /// Set where the elements are not of the buffer's type. `locate` then gives one subscript of
  /// `Packing::parts`, that of the element's lowest part.
  std::shared_ptr<const Packing> packing;
};

/// Elements that each take one or more of a vector's integers.
struct Packing {
  ir::Type type = ir::Type::I32;
  View parts;
};

/// Of 1, 2, 4 or 8 bytes.
ir::Type integer_type(int bytes);
ir::Type element_type(const Body& body, const View& view);

View whole_view(Body& body, int buffer);
/// The last dimensions of a buffer, under fixed first subscripts.
View trailing_view(Body& body, const Element& prefix);
/// `dropped` marks the dimensions of size 1 that the result lacks.
OrRefusal<View> try_subview(Body& body, const View& source, const Subscripts& offsets,
                            const Subscripts& sizes, const Subscripts& strides,
                            const std::vector<bool>& dropped);
View subview(Body& body, const View& source, const Subscripts& offsets, const Subscripts& sizes,
             const Subscripts& strides, const std::vector<bool>& dropped);
/// Its dimension i is the source's `order[i]`.
View transpose(const View& source, const std::vector<std::size_t>& order);
/// The same elements in the same order.
View reshape(Body& body, const View& source, const ir::Shape& shape);
/// A new offset and strides over the source's buffer.
OrRefusal<View> try_reinterpret(Body& body, const View& source, Scalar offset,
                                const Subscripts& sizes, const Subscripts& strides);
/// Row-major elements of any type, from `byte_shift` bytes into a vector.
OrRefusal<View> try_retype(Body& body, const View& vector, Scalar byte_shift, ir::Type type,
                           const Subscripts& sizes);

/// Refuses sizes that are not constant.
OrRefusal<ir::Shape> try_constant_shape(const Body& body, const std::vector<Scalar>& sizes);
ir::Shape constant_shape(const Body& body, const std::vector<Scalar>& sizes);

/// These throw for an access that is certain to leave the view.
Scalar read(Body& body, const View& view, const Subscripts& subscripts);
void write(Body& body, const View& view, const Subscripts& subscripts, Scalar value);
/// Between i32 and f32, it copies the bits.
void copy(Body& body, const View& from, const View& to);

}  // namespace synapse::frontend
