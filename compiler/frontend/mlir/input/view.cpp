#include "compiler/frontend/mlir/input/view.h"

#include <algorithm>

namespace synapse::frontend {
namespace {

using ir::OpKind;

std::vector<Scalar> constants(Graph& graph, const ir::Shape& shape) {
  std::vector<Scalar> sizes;
  for (const std::int64_t size : shape) sizes.push_back(graph.integer(size));
  return sizes;
}

Scalar multiply_add(Graph& graph, Scalar a, Scalar b, Scalar c) {
  if (graph.constant(a) == 0) return c;
  const Scalar product = graph.constant(b) == 1 ? a : graph.apply(OpKind::Mul, a, b);
  return graph.constant(c) == 0 ? product : graph.apply(OpKind::Add, product, c);
}

/// Appends the subscripts of a row-major offset in `shape`.
void delinearize(Graph& graph, Scalar offset, const ir::Shape& shape, Subscripts& out) {
  const std::int64_t count = ir::element_count(shape);
  std::int64_t inner = count;
  for (const std::int64_t size : shape) {
    if (size <= 1 || count == 0) {
      out.push_back(graph.integer(0));
      continue;
    }
    Scalar subscript = offset;
    if (inner != count) subscript = graph.modulo(subscript, graph.integer(inner));
    inner /= size;
    out.push_back(inner == 1 ? subscript : graph.floor_divide(subscript, graph.integer(inner)));
  }
}

/// Converts the shortest runs of dimensions with equal products apart, which keeps them affine.
Subscripts convert(Graph& graph, const Subscripts& subscripts, const ir::Shape& from,
                   const ir::Shape& to) {
  Subscripts out;
  Scalar offset = graph.integer(0);
  std::int64_t product = 1;
  ir::Shape run;
  for (std::size_t i = 0; i < from.size(); ++i) {
    if (from[i] == 1) continue;
    offset = multiply_add(graph, offset, graph.integer(from[i]), subscripts[i]);
    product *= from[i];
    while (ir::element_count(run) < product && out.size() + run.size() < to.size()) {
      run.push_back(to[out.size() + run.size()]);
    }
    if (ir::element_count(run) != product) continue;
    delinearize(graph, offset, run, out);
    offset = graph.integer(0);
    product = 1;
    run.clear();
  }
  out.resize(to.size(), graph.integer(0));
  return out;
}

/// Refuses an affine index that leaves [0, size) somewhere in `domain`.
void require_inside(const Graph& graph, Scalar index, Scalar size, const isl::set& domain,
                    std::size_t dimension) {
  const std::optional<isl::pw_aff>& value = graph[index].affine;
  if (!value) return;
  const isl::pw_aff zero = domain.pw_aff_on_domain(0);
  const isl::set below = value->lt_set(zero);
  const isl::set outside =
      below.is_empty() ? domain.intersect(value->ge_set(*graph[size].affine)) : below;
  if (outside.is_empty()) return;
  const auto [least, most] = value_range(*value, outside);
  throw Refusal("out of bounds: subscript {} reaches {}, and that dimension's size is {}",
                dimension, (below.is_empty() ? most : least).num_si(),
                value_range(*graph[size].affine, outside).first.num_si());
}

void require_affine(const Graph& graph, std::initializer_list<Subscripts> lists) {
  for (const Subscripts& list : lists) {
    if (!std::ranges::all_of(list, [&](Scalar s) { return graph[s].affine.has_value(); })) {
      throw Refusal("a view's offsets, sizes and strides must be affine; index the buffer itself");
    }
  }
}

/// The points of the current domain at which a view of these sizes has an element.
isl::set where_filled(const Graph& graph, const Subscripts& sizes) {
  isl::set domain = graph.domain;
  for (const Scalar size : sizes) domain = graph[size].affine->gt_set(domain.pw_aff_on_domain(0));
  return domain;
}

Scalar last_offset(Graph& graph, Scalar offset, Scalar size, Scalar stride) {
  const Scalar last =
      multiply_add(graph, graph.apply(OpKind::Sub, size, graph.integer(1)), stride, offset);
  require_affine(graph, {{last}});
  return last;
}

Element element(Body& body, const View& view, const Subscripts& subscripts) {
  for (std::size_t i = 0; i < subscripts.size() && !body.is_conditional(); ++i) {
    require_inside(body.graph, subscripts[i], view.shape[i], body.graph.domain, i);
  }
  return {view.buffer, view.locate(subscripts)};
}

void copy_from(Body& body, const View& from, const View& to, Subscripts at) {
  if (at.size() == to.shape.size()) {
    const ir::Type type = body.buffers[to.buffer].type;
    write(body, to, at, body.graph.cast(read(body, from, at), type, OpKind::Bitcast));
    return;
  }
  body.loop(body.graph.integer(0), to.shape[at.size()], 1, [&](Scalar index) {
    at.push_back(index);
    copy_from(body, from, to, at);
  });
}

}  // namespace

View whole_view(Body& body, int buffer) { return trailing_view(body, {buffer}); }

View trailing_view(Body& body, const Element& prefix) {
  const ir::Shape& shape = body.buffers[prefix.buffer].shape;
  return {.buffer = prefix.buffer,
          .shape = constants(body.graph, {shape.begin() + prefix.subscripts.size(), shape.end()}),
          .locate =
              [first = prefix.subscripts](Subscripts rest) {
                rest.insert(rest.begin(), first.begin(), first.end());
                return rest;
              },
          .is_whole = prefix.subscripts.empty()};
}

View subview(Body& body, const View& source, const Subscripts& offsets, const Subscripts& sizes,
             const Subscripts& strides, const std::vector<bool>& dropped) {
  Graph& graph = body.graph;
  require_affine(graph, {sizes, strides});
  const isl::set filled = where_filled(graph, sizes);
  View view{.buffer = source.buffer, .is_whole = source.is_whole, .splat = source.splat};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (graph[offsets[i]].affine) {
      require_inside(graph, offsets[i], source.shape[i], filled, i);
      require_inside(graph, last_offset(graph, offsets[i], sizes[i], strides[i]), source.shape[i],
                     filled, i);
    }
    if (!dropped[i]) view.shape.push_back(sizes[i]);
    view.is_whole &= graph.constant(strides[i]) == 1 && graph.constant(sizes[i]) &&
                     graph.constant(sizes[i]) == graph.constant(source.shape[i]);
  }
  view.locate = [=, &graph](const Subscripts& at) {
    Subscripts outer = offsets;
    for (std::size_t i = 0, next = 0; i < outer.size(); ++i) {
      if (!dropped[i]) outer[i] = multiply_add(graph, at[next++], strides[i], offsets[i]);
    }
    return source.locate(outer);
  };
  return view;
}

View transpose(const View& source, const std::vector<std::size_t>& order) {
  View view{.buffer = source.buffer, .splat = source.splat};
  for (const std::size_t dimension : order) view.shape.push_back(source.shape[dimension]);
  view.locate = [=](const Subscripts& at) {
    Subscripts outer(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) outer[order[i]] = at[i];
    return source.locate(outer);
  };
  return view;
}

View reshape(Body& body, const View& source, const ir::Shape& shape) {
  const View base = source.is_whole ? whole_view(body, source.buffer) : source;
  const ir::Shape base_shape = constant_shape(body, base.shape);
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    throw Refusal("a view's size is negative");
  }
  if (ir::element_count(shape) != ir::element_count(base_shape)) {
    throw Refusal("cannot reshape {} elements to {}", ir::element_count(base_shape),
                  ir::element_count(shape));
  }
  View view = source;
  view.shape = constants(body.graph, shape);
  view.locate = [=, &graph = body.graph](const Subscripts& at) {
    return base.locate(convert(graph, at, shape, base_shape));
  };
  return view;
}

View reinterpret(Body& body, const View& source, Scalar offset, const Subscripts& sizes,
                 const Subscripts& strides) {
  Graph& graph = body.graph;
  if (!source.is_whole) throw Refusal("only a whole buffer can be reinterpreted, not a subview");
  require_affine(graph, {{offset}, sizes, strides});
  const ir::Shape base = body.buffers[source.buffer].shape;
  const Scalar count = graph.integer(ir::element_count(base));
  Scalar least = offset;
  Scalar most = offset;
  bool row_major = graph.constant(offset) == 0;
  std::int64_t inner = 1;
  for (std::size_t i = sizes.size(); i-- > 0;) {
    Scalar& end = graph.constant(strides[i]) >= 0 ? most : least;
    end = last_offset(graph, end, sizes[i], strides[i]);
    row_major &= graph.constant(strides[i]) == inner || graph.constant(sizes[i]) == 1;
    inner *= graph.constant(sizes[i]).value_or(0);
  }
  for (const Scalar end : {least, most}) {
    require_inside(graph, end, count, where_filled(graph, sizes), 0);
  }
  if (row_major && inner == ir::element_count(base)) {
    return reshape(body, source, constant_shape(body, sizes));
  }
  const auto locate = [=, &graph](const Subscripts& at) {
    Scalar linear = offset;
    for (std::size_t i = 0; i < at.size(); ++i) {
      linear = multiply_add(graph, at[i], strides[i], linear);
    }
    Subscripts out;
    delinearize(graph, linear, base, out);
    return out;
  };
  return {.buffer = source.buffer, .shape = sizes, .locate = locate, .splat = source.splat};
}

ir::Shape constant_shape(const Body& body, const std::vector<Scalar>& sizes) {
  ir::Shape shape;
  for (const Scalar size : sizes) {
    const std::optional<std::int64_t> value = body.graph.constant(size);
    if (!value) throw Refusal("a size must follow from constants and the arguments' shapes");
    shape.push_back(*value);
  }
  return shape;
}

Scalar read(Body& body, const View& view, const Subscripts& subscripts) {
  Element place = element(body, view, subscripts);
  return view.splat ? *view.splat : body.load(std::move(place));
}

void write(Body& body, const View& view, const Subscripts& subscripts, Scalar value) {
  if (body.buffers[view.buffer].role == ir::Buffer::Role::Constant) {
    throw Refusal("a constant cannot be written");
  }
  body.store(element(body, view, subscripts), value);
}

void copy(Body& body, const View& from, const View& to) {
  for (std::size_t i = 0; i < to.shape.size(); ++i) {
    const isl::set differ =
        body.graph[from.shape[i]].affine->ne_set(*body.graph[to.shape[i]].affine);
    if (!differ.is_disjoint(body.graph.domain)) {
      throw Refusal("a copy's source and target differ in dimension {}", i);
    }
  }
  copy_from(body, from, to, {});
}

}  // namespace synapse::frontend
