#include "compiler/frontend/tensor/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/ast.h"
#include "support/error.h"
#include "support/text.h"

namespace synapse::tensor {
namespace {

using ir::OpKind;
using ir::Type;
using Kind = TensorNode::Kind;

/// Index arithmetic is 64 bits wide, so this leaves it room to spare.
constexpr double kMaxElements = 1LL << 48;

/// Lowering recurses along a chain, and must stay within the stack.
constexpr int kMaxChain = 4096;

Tensor make(TensorNode node) {
  for (const Tensor& input : node.inputs) node.depth = std::max(node.depth, input->depth + 1);
  if (node.depth > kMaxChain) {
    throw UserError("a chain of more than {} primitive operations: split it into several kernels",
                    kMaxChain);
  }
  double count = 1;
  for (const Size& size : node.shape) {
    const std::int64_t fixed = poly::constant_value(size).value_or(1);
    if (fixed < 0) throw UserError("a tensor cannot have the size {}", fixed);
    count *= static_cast<double>(fixed);
  }
  if (count > kMaxElements) throw UserError("a tensor may have at most 2^48 elements");
  return std::make_shared<const TensorNode>(std::move(node));
}

bool is_one(const Size& size) { return poly::constant_value(size) == 1; }

std::int64_t largest(Type type) {
  if (type == Type::I1) return 1;
  return std::numeric_limits<std::int64_t>::max() >> (64 - 8 * byte_size(type));
}

std::int64_t smallest(Type type) { return type == Type::I1 ? 0 : -largest(type) - 1; }

void check_types(OpKind kind, const std::vector<Tensor>& operands) {
  const Tensor& last = operands.back();
  const Tensor& first = operands[kind == OpKind::Select ? 1 : 0];
  if (first->type != last->type) {
    throw UserError("{} of {} and {}: convert one with astype()", name(kind), describe(first),
                    describe(last));
  }
  if (kind == OpKind::Select && operands[0]->type != Type::I1) {
    throw UserError("a condition must be i1, as from a comparison, not {}", describe(operands[0]));
  }
  const bool is_logic = kind >= OpKind::And && kind <= OpKind::Xor;
  if (last->type == Type::I1 && !is_logic && kind != OpKind::Select && kind != OpKind::Eq &&
      kind != OpKind::Ne) {
    throw UserError("{} does not take {}: convert it with astype()", name(kind), describe(last));
  }
  if (is_float(last->type) ? kind >= OpKind::And && kind <= OpKind::Ashr : kind >= OpKind::Exp) {
    throw UserError("{} does not take {}: convert it with astype()", name(kind), describe(last));
  }
}

/// For each dimension of the tensor, the one of the view that it is. Nothing for any other view.
std::optional<std::vector<int>> permutation(const Tensor& tensor, const Shape& shape,
                                            const std::vector<Subscript>& subscripts) {
  if (shape.size() != subscripts.size()) return std::nullopt;
  std::vector<int> dims;
  for (const auto& [terms, offset] : subscripts) {
    if (offset || terms.size() != 1 || terms[0].second != 1) return std::nullopt;
    const int dim = terms[0].first;
    if (std::ranges::count(dims, dim) > 0 || !same_size(shape[dim], tensor->shape[dims.size()]))
      return std::nullopt;
    dims.push_back(dim);
  }
  return dims;
}

bool is_permuted(const TensorNode& node) {
  return node.kind == Kind::View && permutation(node.inputs[0], node.shape, node.subscripts);
}

bool is_widened(const TensorNode& node) {
  if (node.kind != Kind::Elementwise ||
      (node.op.kind != OpKind::Cast && node.op.kind != OpKind::UnsignedCast))
    return false;
  const Type from = node.inputs[0]->type;
  return from != Type::I1 && is_float(from) == is_float(node.type) && byte_size(from) < 4 &&
         byte_size(node.type) == 4;
}

/// Each operand as a view of that shape.
void broadcast(std::vector<Tensor>& operands, const Shape& shape) {
  for (Tensor& operand : operands) {
    operand = view(operand, shape,
                   broadcast_subscripts(operand, operand->rank(), static_cast<int>(shape.size())));
  }
}

}  // namespace

bool is_buffer(const Tensor& tensor) {
  return tensor->is_stored() ||
         ((is_permuted(*tensor) || is_widened(*tensor)) && is_buffer(tensor->inputs[0]));
}

Tensor computed_once(const Tensor& tensor) {
  const TensorNode* source = tensor.get();
  while (source->kind == Kind::View || source->kind == Kind::Pad || is_widened(*source))
    source = source->inputs[0].get();
  return source->is_stored() ? tensor : store(tensor, "operand");
}

Size parse_size(const std::string& text) {
  std::vector<std::string> names;
  for (const std::string& word : split(text, " +-*/(),")) {
    if (ir::is_identifier(word) && word != "floord" && std::ranges::count(names, word) == 0)
      names.push_back(word);
  }
  const bool plain = text.find_first_of("[]{}:;") == std::string::npos;
  try {
    const isl::aff size(poly::context(), fmt::format("[{}] -> {{ [({})] }}", fmt::join(names, ", "),
                                                     plain ? text : ""));
    if (isl::manage(isl_aff_get_denominator_val(size.get())).is_one()) return size;
  } catch (const isl::exception&) {  // NOLINT(bugprone-empty-catch): the message is below.
  }
  throw UserError(
      "'{}' is no size: give a whole number, or a name other than ISL's words such as min", text);
}

std::string to_string(const Size& size) { return poly::ExprWriter{}(size, size.domain()); }

std::string describe(const Tensor& tensor) {
  std::vector<std::string> sizes;
  for (const Size& size : tensor->shape) sizes.push_back(to_string(size));
  return fmt::format("{}[{}]", name(tensor->type), fmt::join(sizes, ", "));
}

bool same_size(const Size& a, const Size& b) { return a.ne_set(b).is_empty(); }

Tensor input(const std::string& name, const std::vector<std::string>& shape, Type type) {
  if (!ir::is_identifier(name)) {
    throw UserError("the input's name '{}' must be letters, digits and _, with no digit first",
                    name);
  }
  TensorNode node{.kind = Kind::Input, .type = type, .name = name};
  for (const std::string& size : shape) {
    node.shape.push_back(parse_size(size));
    if (!ir::is_identifier(to_string(node.shape.back())) &&
        !poly::constant_value(node.shape.back())) {
      throw UserError("the size '{}' of input {} must be one number or one name", size, name);
    }
  }
  return make(std::move(node));
}

Tensor constant(const ir::TensorView& values) {
  TensorNode node{.kind = Kind::Constant, .type = values.type, .name = "constant"};
  for (std::int64_t size : values.shape) node.shape.push_back(poly::constant(size));
  node.contents.assign(values.data,
                       values.data + ir::element_count(values.shape) * byte_size(values.type));
  return make(std::move(node));
}

Tensor scalar(std::int64_t value, Type type) {
  if (is_float(type)) return scalar(static_cast<double>(value), type);
  if (value < smallest(type) || value > largest(type))
    throw UserError("{} does not fit in {}", value, name(type));
  return make({.kind = Kind::Scalar, .type = type, .op = {.type = type, .integer = value}});
}

Tensor scalar(double value, Type type) {
  if (!is_float(type)) {
    throw UserError("{} is a float, and the tensor is {}: convert it with astype()", value,
                    name(type));
  }
  return make({.kind = Kind::Scalar, .type = type, .op = {.type = type, .real = value}});
}

Tensor extent(const Size& size, Type type) {
  if (const std::optional<std::int64_t> fixed = poly::constant_value(size))
    return scalar(*fixed, type);
  return cast(make({.kind = Kind::Scalar, .type = Type::I32, .extent = size}), type);
}

Tensor identity(OpKind kind, Type type) {
  if (kind == OpKind::Add || kind == OpKind::Mul)
    return scalar(kind == OpKind::Add ? 0L : 1L, type);
  if (is_float(type)) return scalar(kind == OpKind::Min ? HUGE_VAL : -HUGE_VAL, type);
  return scalar(kind == OpKind::Min ? largest(type) : smallest(type), type);
}

Shape broadcast_shape(const std::vector<Tensor>& tensors, int ignored_last) {
  Shape reversed;
  for (const Tensor& tensor : tensors) {
    for (int at = 0; at < tensor->rank() - ignored_last; ++at) {
      const Size& size = tensor->shape[tensor->rank() - ignored_last - 1 - at];
      if (at == std::ssize(reversed)) reversed.push_back(size);
      if (is_one(reversed[at])) reversed[at] = size;
      if (is_one(size) || same_size(size, reversed[at])) continue;
      throw UserError("{} cannot be broadcast with the other operands: its size {} meets {}",
                      describe(tensor), to_string(size), to_string(reversed[at]));
    }
  }
  return {reversed.rbegin(), reversed.rend()};
}

std::vector<Subscript> broadcast_subscripts(const Tensor& tensor, int count, int end) {
  std::vector<Subscript> subscripts(count);
  for (int dim = 0; dim < count; ++dim) {
    if (!is_one(tensor->shape[dim])) subscripts[dim].terms = {{end - count + dim, 1}};
  }
  return subscripts;
}

Tensor elementwise(OpKind kind, std::vector<Tensor> operands) {
  if (std::ssize(operands) != ir::operand_count(kind) || operands.empty()) {
    throw UserError("{} takes {} operands", name(kind), ir::operand_count(kind));
  }
  check_types(kind, operands);
  const Shape shape = broadcast_shape(operands);
  broadcast(operands, shape);
  const Type type = ir::is_comparison(kind) ? Type::I1 : operands.back()->type;
  return make(
      {.kind = Kind::Elementwise, .type = type, .shape = shape, .inputs = operands, .op = {kind}});
}

Tensor cast(const Tensor& tensor, Type type) {
  if (type == tensor->type) return tensor;
  if (type == Type::I1) return elementwise(OpKind::Ne, {tensor, scalar(0L, tensor->type)});
  return convert(tensor->type == Type::I1 ? OpKind::UnsignedCast : OpKind::Cast, tensor, type);
}

Tensor convert(OpKind kind, const Tensor& tensor, Type type) {
  return make({.kind = Kind::Elementwise,
               .type = type,
               .shape = tensor->shape,
               .inputs = {tensor},
               .op = {kind}});
}

Tensor positions(const Size& count) {
  return make({.kind = Kind::Position, .type = Type::I32, .shape = {count}});
}

Tensor gather(const Tensor& table, std::vector<Tensor> subscripts) {
  if (std::ssize(subscripts) != table->rank()) {
    throw UserError("{} takes {} subscripts, not {}", describe(table), table->rank(),
                    subscripts.size());
  }
  for (const Tensor& subscript : subscripts) {
    if (is_float(subscript->type) || subscript->type == Type::I1)
      throw UserError("a subscript must hold integers, not {}", describe(subscript));
  }
  const Shape shape = broadcast_shape(subscripts);
  if (is_widened(*table))
    return convert(table->op.kind, gather(table->inputs[0], subscripts), table->type);
  if (is_permuted(*table)) {
    std::vector<Tensor> inner;
    for (const Subscript& own : table->subscripts) inner.push_back(subscripts[own.terms[0].first]);
    return gather(table->inputs[0], inner);
  }
  broadcast(subscripts, shape);
  subscripts.insert(subscripts.begin(), table->is_stored() ? table : store(table, "table"));
  return make({.kind = Kind::Gather, .type = table->type, .shape = shape, .inputs = subscripts});
}

Tensor join(const std::vector<Tensor>& tensors, int axis) {
  const Tensor& first = tensors.at(0);
  TensorNode node{.kind = Kind::Join,
                  .type = first->type,
                  .shape = first->shape,
                  .inputs = tensors,
                  .name = "join",
                  .axis = axis};
  for (const Tensor& part : std::span(tensors).subspan(1)) {
    bool fits = part->type == first->type && part->rank() == first->rank();
    for (int dim = 0; fits && dim < first->rank(); ++dim)
      fits = dim == axis || same_size(part->shape[dim], first->shape[dim]);
    if (!fits) {
      throw UserError("{} and {} cannot be joined along axis {}", describe(first), describe(part),
                      axis);
    }
    node.shape[axis] = node.shape[axis].add(part->shape[axis]);
  }
  return make(std::move(node));
}

Tensor view(const Tensor& tensor, Shape shape, std::vector<Subscript> subscripts) {
  if (const std::optional<std::vector<int>> dims = permutation(tensor, shape, subscripts)) {
    if (std::ranges::is_sorted(*dims)) return tensor;
    if (is_permuted(*tensor)) {
      subscripts = tensor->subscripts;
      for (Subscript& inner : subscripts) inner.terms[0].first = (*dims)[inner.terms[0].first];
      return view(tensor->inputs[0], std::move(shape), std::move(subscripts));
    }
  }
  return make({.kind = Kind::View,
               .type = tensor->type,
               .shape = std::move(shape),
               .inputs = {tensor},
               .subscripts = std::move(subscripts)});
}

Tensor pad(const Tensor& tensor, const std::vector<std::pair<std::int64_t, std::int64_t>>& widths,
           const Tensor& fill) {
  if (std::ssize(widths) != tensor->rank()) {
    throw UserError("padding {} takes {} pairs of widths, not {}", describe(tensor), tensor->rank(),
                    widths.size());
  }
  if (fill->type != tensor->type || fill->rank() != 0) {
    throw UserError("{} must be padded with a scalar of its type, not {}", describe(tensor),
                    describe(fill));
  }
  TensorNode node{.kind = Kind::Pad, .type = tensor->type, .inputs = {tensor, fill}};
  for (const auto& [before, after] : widths) {
    if (std::min(before, after) < 0)
      throw UserError("padding cannot be negative: slice the tensor");
    node.subscripts.push_back({{{node.rank(), 1}}, poly::constant(-before)});
    node.shape.push_back(tensor->shape[node.rank()].add_constant(before).add_constant(after));
  }
  return make(std::move(node));
}

Tensor reduce_last(OpKind kind, const Tensor& tensor, int count, std::string name,
                   std::vector<std::string> index_names) {
  check_types(kind, {tensor});
  return make({.kind = Kind::Reduce,
               .type = tensor->type,
               .shape = {tensor->shape.begin(), tensor->shape.end() - count},
               .inputs = {tensor, identity(kind, tensor->type)},
               .name = std::move(name),
               .op = {kind},
               .index_names = std::move(index_names)});
}

Tensor accumulated(const Tensor& sums, const Tensor& first) {
  Tensor total = elementwise(OpKind::Add, {sums, first});
  if (sums->kind != Kind::Reduce || sums->op.kind != OpKind::Add ||
      sums->inputs[1]->kind != Kind::Scalar || !is_buffer(first) ||
      !std::ranges::equal(total->shape, sums->shape, same_size))
    return total;
  TensorNode node = *sums;
  node.inputs[1] = total->inputs[1];
  return make(std::move(node));
}

Tensor store(const Tensor& tensor, std::string name) {
  return store(tensor, std::move(name), tensor->shape,
               broadcast_subscripts(tensor, tensor->rank(), tensor->rank()));
}

Tensor store(const Tensor& tensor, std::string name, Shape shape,
             std::vector<Subscript> subscripts) {
  return make({.kind = Kind::Store,
               .type = tensor->type,
               .shape = std::move(shape),
               .inputs = {tensor},
               .name = std::move(name),
               .subscripts = std::move(subscripts)});
}

}  // namespace synapse::tensor
