#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/ir/kernel.h"

// Tensor programs, as a DAG of a few primitive operations. operations.h composes the others.
namespace synapse::tensor {

/// A function of the program's symbolic sizes.
using Size = isl::pw_aff;
using Shape = std::vector<Size>;

/// A subscript: `offset` plus each factor times the index that it goes with.
struct Subscript {
  std::vector<std::pair<int, std::int64_t>> terms;
  std::optional<Size> offset;
};

struct TensorNode;
using Tensor = std::shared_ptr<const TensorNode>;

struct TensorNode {
  enum class Kind : std::uint8_t {
    Input,
    Constant,     ///< An array of `contents`.
    Scalar,       ///< The constant `op`, or else the size `extent`.
    Elementwise,  ///< `op`, over inputs of this shape.
    View,         ///< The input at `subscripts` of this tensor's indices.
    Pad,          ///< The same, but the second input where those lie outside the first.
    Position,     ///< Its own index, as a vector of i32.
    Gather,       ///< The first input at the subscripts that the others, of this shape, hold.
    Reduce,       ///< Folds `op` over the input's further dimensions, from the second input.
    Store,        ///< Computes the input once, into `subscripts` of the input's indices.
    Join,         ///< Computes the inputs once, and lays them end to end along `axis`.
  };

  Kind kind = Kind::Input;
  ir::Type type = ir::Type::I32;
  Shape shape;
  std::vector<Tensor> inputs;
  std::string name;  ///< Of an input, or of the statement that computes it.
  ir::Op op;         ///< Its kind, and a constant's value.
  std::vector<Subscript> subscripts;
  std::optional<Size> extent;
  std::vector<std::byte> contents;
  std::vector<std::string> index_names;  ///< Of a reduction's loops; optional.
  int depth = 0;                         ///< The longest chain of tensors that it is made from.
  int axis = 0;

  int rank() const { return static_cast<int>(shape.size()); }
  /// Whether it has a buffer. The others are computed wherever they are used.
  bool is_stored() const { return kind <= Kind::Constant || kind >= Kind::Reduce; }
};

/// A number, a name, or an affine expression such as `4 * M`.
Size parse_size(const std::string& text);
std::string to_string(const Size& size);
/// As `f32[M, 4]`.
std::string describe(const Tensor& tensor);
bool same_size(const Size& a, const Size& b);

/// Each size is a number or a name.
Tensor input(const std::string& name, const std::vector<std::string>& shape, ir::Type type);
Tensor constant(const ir::TensorView& values);
/// Throws UserError where the type cannot hold the value.
Tensor scalar(std::int64_t value, ir::Type type);
Tensor scalar(double value, ir::Type type);
Tensor extent(const Size& size, ir::Type type);

/// Broadcasts the operands as NumPy does. A symbolic size matches only itself and 1.
Tensor elementwise(ir::OpKind kind, std::vector<Tensor> operands);
Tensor cast(const Tensor& tensor, ir::Type type);
/// `kind` is UnsignedCast or Bitcast.
Tensor convert(ir::OpKind kind, const Tensor& tensor, ir::Type type);
Tensor positions(const Size& count);
/// Takes a tensor of integers for each dimension of the table, and broadcasts those together.
Tensor gather(const Tensor& table, std::vector<Tensor> subscripts);
Tensor join(const std::vector<Tensor>& tensors, int axis);
Tensor view(const Tensor& tensor, Shape shape, std::vector<Subscript> subscripts);
Tensor pad(const Tensor& tensor, const std::vector<std::pair<std::int64_t, std::int64_t>>& widths,
           const Tensor& fill);
/// Over the last `count` dimensions. `kind` is Add, Mul, Min or Max.
Tensor reduce_last(ir::OpKind kind, const Tensor& tensor, int count, std::string name,
                   std::vector<std::string> index_names = {});
/// `sums + first`. Where that is a sum just made and a plain buffer, the sum starts from `first`.
Tensor accumulated(const Tensor& sums, const Tensor& first);
Tensor store(const Tensor& tensor, std::string name);
Tensor store(const Tensor& tensor, std::string name, Shape shape,
             std::vector<Subscript> subscripts);

/// Whether it is a buffer with its axes in any order, and perhaps widened. Outside, that reads 0.
bool is_buffer(const Tensor& tensor);
/// An operand that is read many times is computed once.
Tensor computed_once(const Tensor& tensor);
/// The value that `kind` leaves any other as it is with.
Tensor identity(ir::OpKind kind, ir::Type type);
Shape broadcast_shape(const std::vector<Tensor>& tensors, int ignored_last = 0);
/// Subscripts that line the tensor's first `count` dimensions up with those that end at `end`.
std::vector<Subscript> broadcast_subscripts(const Tensor& tensor, int count, int end);

}  // namespace synapse::tensor
