#include <algorithm>

#include "compiler/frontend/mlir/tosa/window.h"

// Matrix products and convolutions.
namespace synapse::frontend::tosa {
namespace {

/// Sums of products of the first two operands, less their zero points, in the result's type.
class Products {
 public:
  Products(Operator& op, std::size_t rank)
      : input(op.input(0, rank)),
        weights(op.input(1, rank)),
        input_zero(op.zero_point(0, input.element())),
        op_(op),
        weight_zero_(op.zero_point(1, weights.element())),
        type_(op.result_element()) {
    for (const Tensor& operand : op.inputs()) {
      if (kind_of(operand.element()) != kind_of(type_) ||
          operand.type().getElementTypeBitWidth() > type_.getIntOrFloatBitWidth()) {
        op.refuse("operands of {} cannot be summed in {}", to_text(operand.element()),
                  to_text(type_));
      }
    }
  }

  /// The bias, as a function of the output channel.
  auto bias(Term channels) const {
    const Tensor values = op_.input(2, 1);
    op_.require_broadcast(values, {channels},
                          "the bias must have one element, or one for each output channel");
    return [=, this](Term channel) { return values.broadcast({channel}, {channels}).to(type_); };
  }

  /// The sums' first values. Output channels come last in `shape`.
  Tensor biases(const Terms& shape) const {
    const auto of_channel = bias(shape.back());
    return tabulate(op_.builder(), shape, [&](const Terms& at) { return of_channel(at.back()); });
  }

  /// `factors` gives an element of the input and one of the weights.
  Tensor sum(const Tensor& start, const Terms& extents, llvm::ArrayRef<mlir::AffineExpr> place,
             llvm::function_ref<Terms(const Terms& at)> factors) const {
    const auto next = [&](const Terms& at, const Terms& old) {
      const Terms pair = factors(at);
      const Term x = pair[0].to(type_) - input_zero.to(type_);
      const Term weight = pair[1].to(type_) - weight_zero_.to(type_);
      return Terms{old[0] + x * weight};
    };
    return accumulate({start}, extents, place, next).front();
  }

  void require_channels(Term of_weights) const {
    op_.require(input.shape.back().equals(of_weights),
                "the second operand must fit the last dimension of the first");
  }

  Tensor input;
  Tensor weights;
  Term input_zero;

 private:
  Operator& op_;
  Term weight_zero_;
  mlir::Type type_;
};

Tensors lower_matmul(Operator& op) {
  const Products products(op, 3);
  const Tensor& a = products.input;
  const Tensor& b = products.weights;
  products.require_channels(b.shape[1]);
  op.require(a.shape[0].equals(b.shape[0]), "the operands must have one batch size");
  const Terms shape = {a.shape[0], a.shape[1], b.shape[2]};
  return {products.sum(
      filled(shape, op.number(op.result_element(), 0)), joined({shape, {a.shape[2]}}),
      loop_variables(op.builder(), 3),
      [&](const Terms& at) { return Terms{a[{at[0], at[1], at[3]}], b[{at[0], at[3], at[2]}]}; })};
}

Tensors lower_fully_connected(Operator& op) {
  const Products products(op, 2);
  const Tensor& input = products.input;
  const Tensor& weights = products.weights;
  products.require_channels(weights.shape[1]);
  const Terms shape = {input.shape[0], weights.shape[0]};
  return {products.sum(
      products.biases(shape), joined({shape, {input.shape[1]}}), loop_variables(op.builder(), 2),
      [&](const Terms& at) { return Terms{input[{at[0], at[2]}], weights[{at[1], at[2]}]}; })};
}

/// The loops are the window's places, and then the weights' dimensions: output channel, kernel,
/// input channel.
Tensors lower_convolution(Operator& op, std::size_t rank) {
  const Products products(op, rank);
  const Tensor& weights = products.weights;
  products.require_channels(weights.shape.back());
  const Window window(op, products.input, {weights.shape.begin() + 1, weights.shape.end() - 1});
  const Tensor padded = window.padded_input(products.input_zero);
  return {products.sum(products.biases(joined({window.places(), {weights.shape[0]}})),
                       joined({window.places(), weights.shape}), loop_variables(op.builder(), rank),
                       [&](const Terms& at) {
                         const llvm::ArrayRef<Term> inner = llvm::ArrayRef(at).take_back(rank);
                         return Terms{padded[window.locate(at, inner.drop_front(), at.back())],
                                      weights[inner.vec()]};
                       })};
}

/// The loops are the window's three, the input channel, its output channels, and the kernel's two.
Tensors lower_depthwise(Operator& op) {
  const Products products(op, 4);
  const Tensor& weights = products.weights;
  const Term channels = weights.shape[2];
  const Term multiplier = weights.shape[3];
  products.require_channels(channels);
  const Window window(op, products.input, {weights.shape[0], weights.shape[1]});
  const Tensor padded = window.padded_input(products.input_zero);
  const Terms shape = joined({window.places(), {channels, multiplier}});
  const auto bias = products.bias(channels * multiplier);
  const Tensor start = tabulate(op.builder(), shape,
                                [&](const Terms& at) { return bias(at[3] * multiplier + at[4]); });
  const Tensor sums = products.sum(start, joined({shape, window.kernel()}),
                                   loop_variables(op.builder(), 5), [&](const Terms& at) {
                                     return Terms{padded[window.locate(at, {at[5], at[6]}, at[3])],
                                                  weights[{at[5], at[6], at[3], at[4]}]};
                                   });
  return {collapse(sums, {{0}, {1}, {2}, {3, 4}})};
}

/// Each input pixel adds a kernel's worth of products to the output, so that none is spent on the
/// zeros between strides. Negative padding is cut off afterwards.
Tensors lower_transpose_convolution(Operator& op) {
  const Products products(op, 4);
  const Tensor& input = products.input;
  const Tensor& weights = products.weights;
  products.require_channels(weights.shape[3]);
  const std::vector<std::int64_t> padding = op.integers("out_pad", -kMaxAttribute);
  const std::vector<std::int64_t> strides = op.integers("stride", 1);
  Terms shape = {input.shape[0], input.shape[1], input.shape[2], weights.shape[0]};
  const Terms extents = joined({shape, {weights.shape[1], weights.shape[2], weights.shape[3]}});
  Terms uncut = shape;
  Terms offsets(4, op.index(0));
  std::vector<mlir::AffineExpr> place = loop_variables(op.builder(), 4);
  for (unsigned i = 1; i <= 2; ++i) {
    const std::int64_t before = padding[2 * i - 2];
    const std::int64_t after = padding[2 * i - 1];
    const std::int64_t margin = std::max<std::int64_t>(before, 0);
    const Term reached = (input.shape[i] - 1) * strides[i - 1] + weights.shape[i];
    shape[i] = reached + (before + after);
    op.require(shape[i] > 0, "out_pad must leave some of the output");
    uncut[i] = reached + (margin + std::max<std::int64_t>(after, 0));
    offsets[i] = op.index(margin - before);
    place[i] = place[i] * strides[i - 1] + op.builder().getAffineDimExpr(i + 3) + margin;
  }
  const std::vector<std::int64_t> stated = op.integers("out_shape", INT64_MIN);
  for (const auto [size, given] : llvm::zip(shape, stated)) {
    if (given < 0) continue;
    op.require(size.equals(given), "out_shape must be (input - 1) * stride + kernel + out_pad");
  }
  const Tensor sums = products.sum(products.biases(uncut), extents, place, [&](const Terms& at) {
    return Terms{input[{at[0], at[1], at[2], at[6]}], weights[{at[3], at[4], at[5], at[6]}]};
  });
  return {std::ranges::min(padding) < 0 ? slice(sums, offsets, shape) : sums};
}

}  // namespace

std::vector<Rule> product_rules() {
  const std::vector<std::string_view> sliding = {"pad", "stride", "dilation", "quantization_info",
                                                 "local_bound"};
  return {
      {"matmul", kNumbers, {"quantization_info"}, lower_matmul},
      {"fully_connected", kNumbers, {"quantization_info"}, lower_fully_connected},
      {"conv2d", kNumbers, sliding, [](Operator& op) { return lower_convolution(op, 4); }},
      {"conv3d", kNumbers, sliding, [](Operator& op) { return lower_convolution(op, 5); }},
      {"depthwise_conv2d", kNumbers, sliding, lower_depthwise},
      {"transpose_conv2d",
       kNumbers,
       {"out_pad", "stride", "out_shape", "quantization_info", "local_bound"},
       lower_transpose_convolution},
  };
}

}  // namespace synapse::frontend::tosa
