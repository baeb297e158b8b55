#include "compiler/frontend/tensor/operations.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::tensor {
namespace {

using ir::OpKind;
using poly::constant_value;

Subscript along(int dim) { return {{{dim, 1}}}; }

int axis_of(const Tensor& tensor, int axis) {
  if (axis < -tensor->rank() || axis >= tensor->rank())
    throw UserError("{} has no axis {}", describe(tensor), axis);
  return axis < 0 ? axis + tensor->rank() : axis;
}

std::vector<int> axes_of(const Tensor& tensor, const std::vector<int>& axes) {
  std::vector<int> dims;
  for (int axis : axes) {
    if (std::ranges::count(dims, axis_of(tensor, axis)) > 0)
      throw UserError("axis {} is named twice", axis);
    dims.push_back(axis_of(tensor, axis));
  }
  return dims;
}

void require_floats(const Tensor& tensor, std::string_view operation) {
  if (is_float(tensor->type)) return;
  throw UserError("{} needs floats, not {}: convert it with astype()", operation, describe(tensor));
}

Size product(const Size& a, const Size& b) {
  if (!constant_value(a) && !constant_value(b)) {
    throw UserError("the product of the symbolic sizes {} and {} is not affine: make one a number",
                    to_string(a), to_string(b));
  }
  return a.mul(b);
}

/// Dimensions of the old shape and of the new one that hold the same elements.
struct Group {
  std::vector<int> from;
  std::vector<int> to;
  Size size;
};

/// The offset in a group of an element of `shape`.
Subscript flattened(const Shape& shape, const std::vector<int>& dims) {
  Subscript offset;
  for (int dim : dims) {
    const std::optional<std::int64_t> size = constant_value(shape[dim]);
    if (!size && dim != dims[0]) {
      throw UserError(
          "reshape can split or merge the symbolic size {} only as the first of a group",
          to_string(shape[dim]));
    }
    for (auto& term : offset.terms) term.second *= *size;
    offset.terms.emplace_back(dim, 1);
  }
  return offset;
}

/// Whether the size is below the other where every symbolic size is large.
bool is_smaller(const Size& a, const Size& b) {
  if (constant_value(a).has_value() != constant_value(b).has_value())
    return constant_value(a).has_value();
  return !a.lt_set(b).intersect(a.gt_set(poly::constant(0))).is_empty();
}

/// Sizes of 1 belong to no group. Nothing where the shapes differ in their elements.
std::optional<std::vector<Group>> match(const Shape& from, const Shape& to) {
  const auto next = [](const Shape& shape, int& at) {
    while (at < std::ssize(shape) && constant_value(shape[at]) == 1) ++at;
    return at < std::ssize(shape);
  };
  std::vector<Group> groups;
  int a = 0;
  int b = 0;
  while (next(from, a) && next(to, b)) {
    Group group{{a}, {b}, from[a++]};
    for (Size other = to[b++]; !same_size(group.size, other);) {
      const bool grow_old = is_smaller(group.size, other);
      if (!(grow_old ? next(from, a) : next(to, b))) return std::nullopt;
      Size& grown = grow_old ? group.size : other;
      grown = product(grown, grow_old ? from[a] : to[b]);
      (grow_old ? group.from : group.to).push_back(grow_old ? a++ : b++);
    }
    groups.push_back(group);
  }
  return next(from, a) || next(to, b) ? std::nullopt : std::optional(groups);
}

/// The symbolic sizes that both shapes have cancel first.
std::optional<Size> missing_size(Shape from, const std::vector<std::optional<Size>>& to) {
  std::int64_t divisor = 1;
  for (const std::optional<Size>& size : to) {
    if (!size) continue;
    const auto same =
        std::ranges::find_if(from, [&](const Size& own) { return same_size(own, *size); });
    if (same != from.end()) {
      from.erase(same);
    } else if (constant_value(*size) > 0) {
      divisor *= *constant_value(*size);
    } else {
      return std::nullopt;
    }
  }
  return std::accumulate(from.begin(), from.end(), poly::constant(1), product)
      .scale_down(divisor)
      .floor();
}

/// Whether the truncated quotient is one above the rounded-down one.
Tensor rounds_up(const Tensor& a, const Tensor& b) {
  if (is_float(a->type)) throw UserError("// and % need integers, not {}", describe(a));
  const Tensor zero = scalar(0L, a->type);
  const Tensor rest = elementwise(OpKind::Rem, {a, b});
  return elementwise(OpKind::And,
                     {elementwise(OpKind::Ne, {rest, zero}),
                      elementwise(OpKind::Lt, {elementwise(OpKind::Xor, {rest, b}), zero})});
}

Tensor restrided(const Tensor& tensor, int dim, const Size& first, std::int64_t step,
                 const Size& count) {
  Shape shape = tensor->shape;
  std::vector<Subscript> subscripts = broadcast_subscripts(tensor, tensor->rank(), tensor->rank());
  shape[dim] = count;
  subscripts[dim] = {{{dim, step}}, first};
  return view(tensor, shape, subscripts);
}

}  // namespace

Tensor permute(const Tensor& tensor, const std::vector<int>& axes) {
  if (std::ssize(axes) != tensor->rank()) {
    throw UserError("permuting {} takes {} axes, not {}", describe(tensor), tensor->rank(),
                    axes.size());
  }
  Shape shape;
  std::vector<Subscript> subscripts(axes.size());
  for (int dim : axes_of(tensor, axes)) {
    subscripts[dim] = along(static_cast<int>(shape.size()));
    shape.push_back(tensor->shape[dim]);
  }
  return view(tensor, shape, subscripts);
}

Tensor reshape(const Tensor& tensor, const std::vector<std::optional<Size>>& wanted) {
  const auto absent = std::ranges::count_if(wanted, [](const auto& size) { return !size; });
  const std::optional<Size> missing =
      absent == 1 ? missing_size(tensor->shape, wanted) : std::nullopt;
  Shape shape;
  std::vector<std::string> names;
  for (const std::optional<Size>& size : wanted) {
    names.push_back(size ? to_string(*size) : "-1");
    if (size || missing) shape.push_back(size ? *size : *missing);
  }
  const auto groups = shape.size() == wanted.size() ? match(tensor->shape, shape) : std::nullopt;
  if (!groups)
    throw UserError("{} cannot be reshaped to [{}]", describe(tensor), fmt::join(names, ", "));

  if (std::ranges::all_of(*groups, [](const Group& group) { return group.from.size() == 1; })) {
    std::vector<Subscript> subscripts(tensor->rank());
    for (const Group& group : *groups) subscripts[group.from[0]] = flattened(shape, group.to);
    return view(tensor, shape, subscripts);
  }
  if (std::ranges::all_of(*groups, [](const Group& group) { return group.to.size() == 1; })) {
    std::vector<Subscript> written(shape.size());
    for (const Group& group : *groups) written[group.to[0]] = flattened(tensor->shape, group.from);
    return store(tensor, "reshape", shape, written);
  }
  Shape merged;
  std::vector<Subscript> written;
  std::vector<Subscript> read;
  for (const Group& group : *groups) {
    merged.push_back(group.size);
    written.push_back(flattened(tensor->shape, group.from));
    read.push_back(flattened(shape, group.to));
  }
  return view(store(tensor, "reshape", merged, written), shape, read);
}

Tensor slice(const Tensor& tensor, int axis, std::optional<std::int64_t> start,
             std::optional<std::int64_t> stop, std::int64_t step) {
  if (step == 0) throw UserError("a slice's step cannot be 0");
  const int dim = axis_of(tensor, axis);
  const Size& size = tensor->shape[dim];
  const std::int64_t back = step < 0 ? -1 : 0;
  const auto bound = [&](std::optional<std::int64_t> given, bool at_front) {
    if (!given) return at_front ? poly::constant(back) : size.add_constant(back);
    const Size position = *given < 0 ? size.add_constant(*given) : poly::constant(*given);
    if (!constant_value(size)) return position;
    return poly::constant(
        std::clamp(*constant_value(position), back, *constant_value(size) + back));
  };
  const Size first = bound(start, step > 0);
  const Size distance = bound(stop, step < 0).sub(first).scale(step < 0 ? -1 : 1);
  const Size count = distance.scale_down(std::abs(step)).ceil();
  return restrided(tensor, dim, first, step,
                   constant_value(count).value_or(0) < 0 ? poly::constant(0) : count);
}

Tensor take(const Tensor& tensor, int axis, std::int64_t position) {
  const int dim = axis_of(tensor, axis);
  const Size& size = tensor->shape[dim];
  if (const auto fixed = constant_value(size);
      fixed && (position >= *fixed || position < -*fixed)) {
    throw UserError("axis {} of {} has no position {}", axis, describe(tensor), position);
  }
  Shape shape = tensor->shape;
  shape.erase(shape.begin() + dim);
  std::vector<Subscript> subscripts;
  for (int own = 0; own < std::ssize(shape); ++own) subscripts.push_back(along(own));
  subscripts.insert(subscripts.begin() + dim,
                    {{}, position < 0 ? size.add_constant(position) : poly::constant(position)});
  return view(tensor, shape, subscripts);
}

Tensor floor_divide(const Tensor& a, const Tensor& b) {
  const Tensor excess = cast(rounds_up(a, b), a->type);
  return elementwise(OpKind::Sub, {elementwise(OpKind::Div, {a, b}), excess});
}

Tensor modulo(const Tensor& a, const Tensor& b) {
  return elementwise(OpKind::Sub, {a, elementwise(OpKind::Mul, {floor_divide(a, b), b})});
}

Tensor reduce(OpKind kind, const Tensor& tensor, const std::vector<int>& axes, bool keep_dims) {
  std::vector<int> reduced = axes_of(tensor, axes);
  std::ranges::sort(reduced);
  std::vector<int> order;
  Shape kept = tensor->shape;
  std::vector<Subscript> subscripts;
  for (int dim = 0; dim < tensor->rank(); ++dim) {
    if (std::ranges::binary_search(reduced, dim)) {
      kept[dim] = poly::constant(1);
    } else {
      order.push_back(dim);
      subscripts.push_back(along(dim));
    }
  }
  order.insert(order.end(), reduced.begin(), reduced.end());
  const std::string_view own = kind == OpKind::Add   ? "sum"
                               : kind == OpKind::Mul ? "prod"
                                                     : name(kind);
  const Tensor result = reduce_last(kind, permute(tensor, order), static_cast<int>(reduced.size()),
                                    fmt::format("reduce_{}", own));
  return keep_dims ? view(result, kept, subscripts) : result;
}

Tensor mean(const Tensor& tensor, const std::vector<int>& axes, bool keep_dims) {
  require_floats(tensor, "mean");
  std::optional<Tensor> count;
  for (int dim : axes_of(tensor, axes)) {
    const Tensor size = extent(tensor->shape[dim], tensor->type);
    count = count ? elementwise(OpKind::Mul, {*count, size}) : size;
  }
  return count ? elementwise(OpKind::Div, {reduce(OpKind::Add, tensor, axes, keep_dims), *count})
               : tensor;
}

Tensor softmax(const Tensor& tensor, int axis) {
  require_floats(tensor, "softmax");
  const Tensor shifted =
      elementwise(OpKind::Sub, {tensor, reduce(OpKind::Max, tensor, {axis}, true)});
  const Tensor powers = store(elementwise(OpKind::Exp, {shifted}), "softmax_exp");
  return elementwise(OpKind::Div, {powers, reduce(OpKind::Add, powers, {axis}, true)});
}

Tensor matmul(const Tensor& a, const Tensor& b) {
  if (a->rank() == 0 || b->rank() == 0 ||
      !same_size(a->shape.back(), b->shape[std::max(b->rank() - 2, 0)])) {
    throw UserError("{} @ {}: the inner sizes must be the same", describe(a), describe(b));
  }
  if (a->type != b->type)
    throw UserError("{} @ {}: convert one with astype()", describe(a), describe(b));
  Shape shape = broadcast_shape({a, b}, 2);
  const int batch = static_cast<int>(shape.size());
  std::vector<std::string> names;
  for (int dim = 0; dim < batch; ++dim) names.push_back(fmt::format("b{}", dim));
  std::vector<Subscript> left = broadcast_subscripts(a, std::max(a->rank() - 2, 0), batch);
  std::vector<Subscript> right = broadcast_subscripts(b, std::max(b->rank() - 2, 0), batch);
  const auto add_loop = [&](const char* name, const Size& size) {
    names.emplace_back(name);
    shape.push_back(size);
    return along(static_cast<int>(shape.size()) - 1);
  };
  if (a->rank() > 1) left.push_back(add_loop("i", a->shape[a->rank() - 2]));
  const Subscript column = b->rank() > 1 ? add_loop("j", b->shape.back()) : Subscript{};
  left.push_back(add_loop("k", a->shape.back()));
  right.push_back(left.back());
  if (b->rank() > 1) right.push_back(column);
  const Tensor products = elementwise(
      OpKind::Mul, {view(computed_once(a), shape, left), view(computed_once(b), shape, right)});
  return reduce_last(OpKind::Add, products, 1, "matmul", names);
}

Tensor broadcast_to(const Tensor& tensor, const Shape& shape) {
  const Shape both = broadcast_shape({tensor, view(scalar(0L, tensor->type), shape, {})});
  return view(tensor, both,
              broadcast_subscripts(tensor, tensor->rank(), static_cast<int>(both.size())));
}

Tensor concatenate(const std::vector<Tensor>& tensors, int axis) {
  if (tensors.empty()) throw UserError("there is no tensor to concatenate");
  return join(tensors, axis_of(tensors[0], axis));
}

}  // namespace synapse::tensor
