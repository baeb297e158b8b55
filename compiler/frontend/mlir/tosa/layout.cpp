#include <algorithm>

#include "compiler/frontend/mlir/tosa/operator.h"

// The operators that only move elements.
namespace synapse::frontend::tosa {
namespace {

Tensors check_const(Operator& op) {
  const auto value = op.operation()->getAttrOfType<mlir::ElementsAttr>("value");
  op.require_type(value.getElementType(), op.result_element(), "the value");
  return {};
}

Tensors check_reshape(Operator& op) {
  const Tensor input = op.input(0);
  op.require_type(op.result_element(), input.element(), "the result");
  const std::vector<std::int64_t> sizes = op.integers("new_shape", -1);
  const auto open = std::ranges::count(sizes, -1);
  if (open > 1 || llvm::is_contained(sizes, 0)) {
    op.refuse("new_shape must have positive sizes, of which one may be -1");
  }
  Term count = op.index(1);
  for (const Term size : input.shape) count = count * size;
  std::int64_t given = 1;
  for (const std::int64_t size : sizes) {
    given *= std::abs(size);
    if (given > kMaxAttribute) op.refuse("new_shape has more than 2^30 elements");
  }
  op.require(open == 1 ? (count % given).equals(0) : count.equals(given),
             "new_shape must have as many elements as the input");
  op.operation()->setOperand(0, input.value);
  return {};
}

void require_one_for_each_dimension(const Operator& op, const Tensor& input, std::size_t count,
                                    std::string_view what) {
  if (count != input.rank()) op.refuse("{} must have an element for each dimension", what);
}

Tensors lower_concat(Operator& op) {
  const Tensors pieces = op.inputs();
  const std::size_t axis = op.axis();
  Terms shape = pieces.front().shape;
  for (const Tensor& piece : llvm::drop_begin(pieces)) {
    op.require_type(piece.element(), pieces.front().element(), "every operand");
    if (piece.rank() != shape.size()) op.refuse("the operands must have one rank");
    for (std::size_t i = 0; i < shape.size(); ++i) {
      if (i == axis) continue;
      op.require(piece.shape[i].equals(shape[i]), "the operands may differ along the axis only");
    }
    shape[axis] = shape[axis] + piece.shape[axis];
  }
  Tensor whole = uninitialized(op.builder(), shape, pieces.front().element());
  Terms offsets(shape.size(), op.index(0));
  for (const Tensor& piece : pieces) {
    whole = insert(whole, piece, offsets);
    offsets[axis] = offsets[axis] + piece.shape[axis];
  }
  return {whole};
}

Tensors lower_pad(Operator& op) {
  const Tensor input = op.input(0);
  const std::vector<std::int64_t> padding = op.constant_input(1);
  const auto is_count = [](std::int64_t count) { return count >= 0 && count <= kMaxAttribute; };
  if (padding.size() != 2 * input.rank() || !llvm::all_of(padding, is_count)) {
    op.refuse("the padding must have two counts from 0 to 2^30 for each dimension");
  }
  const Term value =
      op.operation()->getNumOperands() > 2 ? op.input(2, 0)[{}] : op.zero_point(0, input.element());
  op.require_type(value.type(), input.element(), "pad_const");
  return {pad(input, padding, value)};
}

Tensors lower_slice(Operator& op) {
  const Tensor input = op.input(0);
  const std::vector<std::int64_t> starts = op.integers("start", 0);
  const std::vector<std::int64_t> counts = op.integers("size", -1);
  require_one_for_each_dimension(op, input, starts.size(), "start");
  require_one_for_each_dimension(op, input, counts.size(), "size");
  Terms offsets;
  Terms sizes;
  for (const auto [start, count, full] : llvm::zip(starts, counts, input.shape)) {
    offsets.push_back(op.index(start));
    sizes.push_back(count == -1 ? full - start : op.index(count));
    op.require((sizes.back() > 0) & (full >= sizes.back() + start),
               "the slice must have elements, and lie within the input");
  }
  return {slice(input, offsets, sizes)};
}

Tensors lower_reverse(Operator& op) {
  const Tensor input = op.input(0);
  if (input.rank() == 0) return {input};
  const std::size_t axis = op.axis();
  return {tabulate(op.builder(), input.shape, [&](Terms at) {
    at[axis] = input.shape[axis] - 1 - at[axis];
    return input[at];
  })};
}

Tensors lower_transpose(Operator& op) {
  const Tensor input = op.input(0);
  const std::vector<std::int64_t> order = op.constant_input(1);
  if (!std::ranges::is_permutation(order, llvm::to_vector(llvm::seq(input.type().getRank())))) {
    op.refuse("the permutation must name each dimension once");
  }
  Terms shape;
  for (const std::int64_t dimension : order) shape.push_back(input.shape[dimension]);
  return {tabulate(op.builder(), shape, [&](const Terms& at) {
    Terms from = at;
    for (const auto [dimension, index] : llvm::zip(order, at)) from[dimension] = index;
    return input[from];
  })};
}

/// A loop over the copies keeps the subscripts affine, which a remainder would not be.
Tensors lower_tile(Operator& op) {
  const Tensor input = op.input(0);
  const std::vector<std::int64_t> multiples = op.integers("multiples", 1);
  require_one_for_each_dimension(op, input, multiples.size(), "multiples");
  Terms shape;
  llvm::SmallVector<mlir::ReassociationIndices> groups;
  for (const auto [multiple, size] : llvm::zip(multiples, input.shape)) {
    const std::int64_t first = std::ssize(shape);
    if (multiple > 1) shape.push_back(op.index(multiple));
    shape.push_back(size);
    groups.emplace_back(llvm::to_vector(llvm::seq<std::int64_t>(first, std::ssize(shape))));
  }
  if (shape.size() == input.rank()) return {input};
  const Tensor copies = tabulate(op.builder(), shape, [&](const Terms& at) {
    Terms from;
    for (const mlir::ReassociationIndices& group : groups) from.push_back(at[group.back()]);
    return input[from];
  });
  return {collapse(copies, groups)};
}

Tensors lower_gather(Operator& op) {
  const Tensor values = op.input(0, 3);
  const Tensor rows = op.input(1, 2);
  op.require(values.shape[0].equals(rows.shape[0]), "the operands must have one batch size");
  return {tabulate(
      op.builder(), {rows.shape[0], rows.shape[1], values.shape[2]},
      [&](const Terms& at) { return values[{at[0], rows[{at[0], at[1]}].to_index(), at[2]}]; })};
}

}  // namespace

std::vector<Rule> layout_rules() {
  return {
      {"const", kAnyElements, {"value"}, check_const},
      {"reshape", kAnyElements, {"new_shape"}, check_reshape},
      {"identity", kAnyElements, {}, [](Operator& op) { return op.inputs(); }},
      {"concat", kAnyElements, {"axis"}, lower_concat},
      {"pad", kAnyElements, {"quantization_info"}, lower_pad},
      {"slice", kAnyElements, {"start", "size"}, lower_slice},
      {"reverse", kAnyElements, {"axis"}, lower_reverse},
      {"transpose", kAnyElements, {}, lower_transpose},
      {"tile", kAnyElements, {"multiples"}, lower_tile},
      {"gather", kAnyElements, {}, lower_gather},
  };
}

}  // namespace synapse::frontend::tosa
