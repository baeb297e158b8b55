#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/frontend/tensor/graph.h"

// Tensor operations with NumPy's meaning, composed of the primitive ones. A negative axis counts
// from the end. Each throws UserError where shapes or types disagree.
namespace synapse::tensor {

Tensor permute(const Tensor& tensor, const std::vector<int>& axes);

/// At most one size may be left out. Splitting a dimension is a view. Merging some is a copy, which
/// keeps every subscript affine; of the sizes that are split or merged, only the first may be a
/// name.
Tensor reshape(const Tensor& tensor, const std::vector<std::optional<Size>>& shape);

/// As Python's `start:stop:step`. On a symbolic size the bounds are checked at launch, not clamped.
Tensor slice(const Tensor& tensor, int axis, std::optional<std::int64_t> start,
             std::optional<std::int64_t> stop, std::int64_t step);
/// One position of an axis, which is dropped.
Tensor take(const Tensor& tensor, int axis, std::int64_t position);

Tensor broadcast_to(const Tensor& tensor, const Shape& shape);
Tensor concatenate(const std::vector<Tensor>& tensors, int axis);

/// Of integers, rounded down as in Python.
Tensor floor_divide(const Tensor& a, const Tensor& b);
Tensor modulo(const Tensor& a, const Tensor& b);

/// `kind` is Add, Mul, Min or Max.
Tensor reduce(ir::OpKind kind, const Tensor& tensor, const std::vector<int>& axes, bool keep_dims);
Tensor mean(const Tensor& tensor, const std::vector<int>& axes, bool keep_dims);
Tensor softmax(const Tensor& tensor, int axis);
Tensor matmul(const Tensor& a, const Tensor& b);

/// Along the height, and then the width.
struct Window {
  using Pair = std::array<std::int64_t, 2>;
  Pair stride{1, 1};
  Pair padding{0, 0};
  Pair dilation{1, 1};
};

/// How a window moves along one dimension.
struct Slide {
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;  ///< Padding.
  std::int64_t after = 0;
};

/// The windows over the last dimensions: the leading ones, then the windows' places, and then the
/// elements of each.
Tensor windows(const Tensor& images, const Shape& size, const std::vector<Slide>& slides,
               const Tensor& fill);

/// Images are [N, C, ...], and weights [F, C / groups, ...]. With `channels_last`, the loops and
/// the buffer have the channels innermost; the result's shape is the same.
Tensor convolve(const Tensor& images, const Tensor& weights, const std::vector<Slide>& slides,
                std::int64_t groups = 1, bool channels_last = false);

/// Images are [N, C, H, W], and weights [F, C, R, S].
Tensor conv2d(const Tensor& images, const Tensor& weights, const Window& window);

/// Over the last two dimensions. An average counts the padding.
Tensor max_pool2d(const Tensor& images, Window::Pair size, const Window& window);
Tensor avg_pool2d(const Tensor& images, Window::Pair size, const Window& window);

}  // namespace synapse::tensor
