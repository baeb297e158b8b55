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
    // Where a computed offset is used at all, it is not negative.
    const bool is_computed = !graph[offset].affine;
    if (inner != count) {
      subscript = is_computed ? graph.apply(OpKind::Urem, subscript, graph.integer(inner))
                              : graph.modulo(subscript, graph.integer(inner));
    }
    inner /= size;
    if (inner != 1) {
      subscript = is_computed ? graph.apply(OpKind::Udiv, subscript, graph.integer(inner))
                              : graph.floor_divide(subscript, graph.integer(inner));
    }
    out.push_back(subscript);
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
OrRefusal<void> check_inside(const Graph& graph, Scalar index, Scalar size, const isl::set& domain,
                             std::size_t dimension) {
  const std::optional<isl::pw_aff>& value = graph[index].affine;
  if (!value) return {};
  const isl::pw_aff zero = domain.pw_aff_on_domain(0);
  const isl::set below = value->lt_set(zero);
  const isl::set outside =
      below.is_empty() ? domain.intersect(value->ge_set(*graph[size].affine)) : below;
  if (outside.is_empty()) return {};
  const auto [least, most] = value_range(*value, outside);
  return refuse("out of bounds: subscript {} reaches {}, and that dimension's size is {}",
                dimension, (below.is_empty() ? most : least).num_si(),
                value_range(*graph[size].affine, outside).first.num_si());
}

OrRefusal<void> check_affine(const Graph& graph, std::initializer_list<Subscripts> lists) {
  for (const Subscripts& list : lists) {
    if (!std::ranges::all_of(list, [&](Scalar s) { return graph[s].affine.has_value(); })) {
      return refuse("a view's offsets, sizes and strides must be affine; index the buffer itself");
    }
  }
  return {};
}

/// The points of the current domain at which a view of these sizes has an element.
isl::set where_filled(const Graph& graph, const Subscripts& sizes) {
  isl::set domain = graph.domain;
  for (const Scalar size : sizes) domain = graph[size].affine->gt_set(domain.pw_aff_on_domain(0));
  return domain;
}

Scalar last_offset(Graph& graph, Scalar offset, Scalar size, Scalar stride) {
  return multiply_add(graph, graph.apply(OpKind::Sub, size, graph.integer(1)), stride, offset);
}

/// Refuses a run of indices with an end that is not affine, or that leaves [0, size).
OrRefusal<void> check_ends(const Graph& graph, Scalar first, Scalar last, Scalar size,
                           const isl::set& domain, std::size_t dimension) {
  return check_affine(graph, {{first, last}})
      .and_then([&] { return check_inside(graph, first, size, domain, dimension); })
      .and_then([&] { return check_inside(graph, last, size, domain, dimension); });
}

/// A view's `locate` holds its source by this, so that a chain of views is not copied over and
/// over.
std::shared_ptr<const View> shared(const View& view) { return std::make_shared<const View>(view); }

/// A view of the same elements, with no shape yet.
View derived_from(const View& source) {
  return {.buffer = source.buffer, .splat = source.splat, .packing = source.packing};
}

Scalar read_parts(Body& body, const Packing& packing, Scalar first) {
  Graph& graph = body.graph;
  const int size = ir::byte_size(element_type(body, packing.parts));
  const ir::Type word = integer_type(ir::byte_size(packing.type));
  Scalar bits{};
  for (int i = 0; i * size < ir::byte_size(word); ++i) {
    const Scalar at = graph.apply(OpKind::Add, first, graph.integer(i));
    const Scalar part = graph.cast(read(body, packing.parts, {at}), word, OpKind::UnsignedCast);
    bits = i == 0 ? part
                  : graph.apply(OpKind::Or, bits,
                                graph.apply(OpKind::Shl, part, graph.integer(8 * size * i, word)));
  }
  return graph.cast(bits, packing.type, OpKind::Bitcast);
}

void write_parts(Body& body, const Packing& packing, Scalar first, Scalar value) {
  Graph& graph = body.graph;
  const ir::Type type = element_type(body, packing.parts);
  const ir::Type word = integer_type(ir::byte_size(packing.type));
  const Scalar bits = graph.cast(value, word, OpKind::Bitcast);
  for (int i = 0; i * ir::byte_size(type) < ir::byte_size(word); ++i) {
    const Scalar shift = graph.integer(8 * ir::byte_size(type) * i, word);
    write(body, packing.parts, {graph.apply(OpKind::Add, first, graph.integer(i))},
          graph.cast(i == 0 ? bits : graph.apply(OpKind::Ashr, bits, shift), type));
  }
}

Element element(Body& body, const View& view, const Subscripts& subscripts) {
  for (std::size_t i = 0; i < subscripts.size() && !body.is_conditional(); ++i) {
    required(check_inside(body.graph, subscripts[i], view.shape[i], body.graph.domain, i));
  }
  return {view.buffer, view.locate(subscripts)};
}

void copy_from(Body& body, const View& from, const View& to, Subscripts at) {
  if (at.size() == to.shape.size()) {
    const ir::Type type = element_type(body, to);
    write(body, to, at, body.graph.cast(read(body, from, at), type, OpKind::Bitcast));
    return;
  }
  body.loop(body.graph.integer(0), to.shape[at.size()], 1, [&](Scalar index) {
    at.push_back(index);
    copy_from(body, from, to, at);
  });
}

}  // namespace

ir::Type integer_type(int bytes) {
  if (bytes <= 2) return bytes == 1 ? ir::Type::I8 : ir::Type::I16;
  return bytes == 4 ? ir::Type::I32 : ir::Type::I64;
}

ir::Type element_type(const Body& body, const View& view) {
  return view.packing ? view.packing->type : body.buffers[view.buffer].type;
}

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

OrRefusal<View> try_subview(Body& body, const View& source, const Subscripts& offsets,
                            const Subscripts& sizes, const Subscripts& strides,
                            const std::vector<bool>& dropped) {
  Graph& graph = body.graph;
  if (const auto affine = check_affine(graph, {sizes, strides}); !affine) return pass_on(affine);
  const isl::set filled = where_filled(graph, sizes);
  View view = derived_from(source);
  view.is_whole = source.is_whole;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (graph[offsets[i]].affine) {
      const Scalar last = last_offset(graph, offsets[i], sizes[i], strides[i]);
      const auto inside = check_ends(graph, offsets[i], last, source.shape[i], filled, i);
      if (!inside) return pass_on(inside);
    }
    if (!dropped[i]) view.shape.push_back(sizes[i]);
    view.is_whole &= graph.constant(strides[i]) == 1 && graph.constant(sizes[i]) &&
                     graph.constant(sizes[i]) == graph.constant(source.shape[i]);
  }
  view.locate = [=, &graph, base = shared(source)](const Subscripts& at) {
    Subscripts outer = offsets;
    for (std::size_t i = 0, next = 0; i < outer.size(); ++i) {
      if (!dropped[i]) outer[i] = multiply_add(graph, at[next++], strides[i], offsets[i]);
    }
    return base->locate(outer);
  };
  return view;
}

View subview(Body& body, const View& source, const Subscripts& offsets, const Subscripts& sizes,
             const Subscripts& strides, const std::vector<bool>& dropped) {
  return required(try_subview(body, source, offsets, sizes, strides, dropped));
}

View transpose(const View& source, const std::vector<std::size_t>& order) {
  View view = derived_from(source);
  for (const std::size_t dimension : order) view.shape.push_back(source.shape[dimension]);
  view.locate = [=, base = shared(source)](const Subscripts& at) {
    Subscripts outer(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) outer[order[i]] = at[i];
    return base->locate(outer);
  };
  return view;
}

View reshape(Body& body, const View& source, const ir::Shape& shape) {
  const auto base = shared(source.is_whole ? whole_view(body, source.buffer) : source);
  const ir::Shape base_shape = constant_shape(body, base->shape);
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    throw InputError("a view's size is negative");
  }
  if (ir::element_count(shape) != ir::element_count(base_shape)) {
    throw InputError("cannot reshape {} elements to {}", ir::element_count(base_shape),
                     ir::element_count(shape));
  }
  View view = source;
  view.shape = constants(body.graph, shape);
  view.locate = [=, &graph = body.graph](const Subscripts& at) {
    return base->locate(convert(graph, at, shape, base_shape));
  };
  return view;
}

OrRefusal<View> try_reinterpret(Body& body, const View& source, Scalar offset,
                                const Subscripts& sizes, const Subscripts& strides) {
  Graph& graph = body.graph;
  if (!source.is_whole) return refuse("only a whole buffer can be reinterpreted, not a subview");
  if (const auto affine = check_affine(graph, {{offset}, sizes, strides}); !affine)
    return pass_on(affine);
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
  const auto inside = check_ends(graph, least, most, count, where_filled(graph, sizes), 0);
  if (!inside) return pass_on(inside);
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
  return View{.buffer = source.buffer, .shape = sizes, .locate = locate, .splat = source.splat};
}

OrRefusal<View> try_retype(Body& body, const View& vector, Scalar byte_shift, ir::Type type,
                           const Subscripts& sizes) {
  Graph& graph = body.graph;
  if (const auto affine = check_affine(graph, {{byte_shift}, sizes}); !affine)
    return pass_on(affine);
  const ir::Type stored = element_type(body, vector);
  const Scalar unit = graph.integer(ir::byte_size(stored));
  const Scalar excess = graph.apply(OpKind::Rem, byte_shift, unit);
  if (graph.truth(graph.apply(OpKind::Eq, excess, graph.integer(0))) != true) {
    return refuse("the view's byte shift must be a multiple of {}", ir::byte_size(stored));
  }
  const Scalar parts = graph.integer(ir::byte_size(type) / ir::byte_size(stored));
  Scalar length = parts;
  for (const Scalar size : sizes) length = graph.apply(OpKind::Mul, length, size);
  const OrRefusal<View> run =
      try_subview(body, vector, {graph.apply(OpKind::Div, byte_shift, unit)}, {length},
                  {graph.integer(1)}, {false});
  if (!run) return pass_on(run);
  const auto first_part = [=, &graph](const Subscripts& at) {
    const Scalar zero = graph.integer(0);
    Scalar linear = zero;
    for (std::size_t i = 0; i < at.size(); ++i)
      linear = multiply_add(graph, linear, sizes[i], at[i]);
    return Subscripts{multiply_add(graph, linear, parts, zero)};
  };
  if (type != stored) {
    return View{.buffer = vector.buffer,
                .shape = sizes,
                .locate = first_part,
                .packing = std::make_shared<const Packing>(Packing{type, *run})};
  }
  View view = *run;
  view.shape = sizes;
  view.locate = [=, base = shared(*run)](const Subscripts& at) {
    return base->locate(first_part(at));
  };
  return view;
}

OrRefusal<ir::Shape> try_constant_shape(const Body& body, const std::vector<Scalar>& sizes) {
  ir::Shape shape;
  for (const Scalar size : sizes) {
    const std::optional<std::int64_t> value = body.graph.constant(size);
    if (!value) return refuse("a size must follow from constants and the arguments' shapes");
    shape.push_back(*value);
  }
  return shape;
}

ir::Shape constant_shape(const Body& body, const std::vector<Scalar>& sizes) {
  return required(try_constant_shape(body, sizes));
}

Scalar read(Body& body, const View& view, const Subscripts& subscripts) {
  Element place = element(body, view, subscripts);
  if (view.packing) return read_parts(body, *view.packing, place.subscripts.front());
  return view.splat ? *view.splat : body.load(std::move(place));
}

void write(Body& body, const View& view, const Subscripts& subscripts, Scalar value) {
  if (body.buffers[view.buffer].role == ir::Buffer::Role::Constant) {
    throw InputError("a constant cannot be written");
  }
  Element place = element(body, view, subscripts);
  if (view.packing) return write_parts(body, *view.packing, place.subscripts.front(), value);
  body.store(std::move(place), value);
}

void copy(Body& body, const View& from, const View& to) {
  for (std::size_t i = 0; i < to.shape.size(); ++i) {
    const isl::set differ =
        body.graph[from.shape[i]].affine->ne_set(*body.graph[to.shape[i]].affine);
    if (!differ.is_disjoint(body.graph.domain)) {
      throw InputError("a copy's source and target differ in dimension {}", i);
    }
  }
  copy_from(body, from, to, {});
}

}  // namespace synapse::frontend
