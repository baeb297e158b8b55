#include "compiler/tilearray/lowering/memory.h"

#include <algorithm>
#include <ranges>

#include "arch/architecture.h"
#include "compiler/schedule/nests/lookups.h"
#include "compiler/tilearray/lowering/indices.h"
#include "compiler/tilearray/overlap.h"
#include "compiler/tilearray/value_bound.h"

namespace synapse::loops {
namespace {

using arch::Opcode;
using tilearray::Guard;
using tilearray::Stream;
using Update = Node::Update;

struct Address {
  Stream stream;
  Operand index;
  isl::set streamed;  ///< The iterations in which the stream's subscripts are inside the tensor.
  isl::set computed;  ///< Those in which the affine subscripts that `index` holds are.
  int free_guards = 0;
};

isl::set inside(const isl::pw_aff& subscript, std::int64_t size) {
  const isl::pw_aff zero = subscript.domain().space().zero_aff_on_domain();
  return subscript.ge_set(zero).intersect(subscript.lt_set(zero.add_constant(size)));
}

/// Shows the code generator that a computed subscript stays within a part of a large tensor.
Operand at_most(Graph& graph, const Operand& subscript, std::int64_t last) {
  if (value_bound(graph.builder.program(), subscript).value_or(last + 1) <= last) return subscript;
  return compute(graph, Opcode::Umin, {subscript, constant(last)});
}

/// What the stream cannot generate, or cannot guard with `ranges` ranges, goes to the index.
Address find_address(Graph& graph, const Place& place, int ranges) {
  const Loops& loops = graph.loops();
  const ir::Shape shape = graph.builder.program().tensors[place.tensor].shape;
  const auto may_be_empty = [&](const auto& loop) {
    return value_range(loop.extent, loops).low < 1;
  };
  Address address{
      .stream = {.tensor = place.tensor, .subscripts = {shape.size(), Affine{}}},
      .streamed = graph.iterations,
      .computed = graph.iterations,
      .free_guards = ranges - static_cast<int>(std::ranges::count_if(loops, may_be_empty))};
  std::int64_t pitch = 1;
  for (std::size_t dim = shape.size(); dim-- > 0; pitch *= shape[dim]) {
    const auto* function = std::get_if<isl::pw_aff>(&place.subscripts[dim]);
    const auto add_to_index = [&](const Operand& value, std::int64_t last) {
      const bool narrows = place.large && (dim > 0 || last < shape[dim] - 1);
      address.index =
          add_scaled(graph, address.index, narrows ? at_most(graph, value, last) : value, pitch);
    };
    if (function == nullptr) {
      if (dim == 0) address.stream.subscripts[0] = place.first_row;
      add_to_index(std::get<Operand>(place.subscripts[dim]), shape[dim] - 1);
      continue;
    }
    if (const std::optional<Affine> affine = to_affine(*function, place.domain)) {
      const Interval values = value_range(*affine, loops);
      const bool leaves = values.low < 0 || values.high >= shape[dim];
      if (!leaves || address.free_guards > 0) {
        address.stream.subscripts[dim] = *affine;
        if (!leaves) continue;
        --address.free_guards;
        address.streamed = address.streamed.intersect(
            inside(to_isl(*affine, graph.iterations.space()), shape[dim]));
        continue;
      }
    }
    add_to_index(
        index_value(graph, *function, place.domain),
        std::clamp<std::int64_t>(interval(*function, place.domain).high, 0, shape[dim] - 1));
    address.computed = address.computed.intersect(inside(*function, shape[dim]));
  }
  return address;
}

bool has_index(const Operand& index) { return index.kind != Operand::Kind::None; }

bool same_address(const Node& access, const Address& address) {
  return access.stream.subscripts == address.stream.subscripts &&
         index_operand(access) == address.index;
}

/// Whether the access may name the place's element in the same iteration.
bool may_meet(const Loops& loops, const Node& access, const Reach& reach, const Place& place,
              const Address& address) {
  if (access.stream.tensor != place.tensor) return false;
  if (!has_index(address.index) && !has_index(index_operand(access))) {
    if (never_meet(access.stream, address.stream, loops, 0)) return false;
    for (std::size_t dim = 0; dim < address.stream.subscripts.size(); ++dim) {
      const Affine gap =
          add_scaled(access.stream.subscripts[dim], address.stream.subscripts[dim], -1);
      if (is_constant(gap) && gap.constant != 0) return false;
    }
  }
  return !reach.cells.is_disjoint(place.cells);
}

bool always_overwrites(const Node& access) {
  return access.kind == Node::Kind::Store && access.update == Update::Overwrite &&
         !access.predicated;
}

std::optional<Operand> fixed_element(const Graph& graph, const Address& address) {
  if (has_index(address.index)) return std::nullopt;
  const ir::Shape& shape = graph.builder.program().tensors[address.stream.tensor].shape;
  std::int64_t offset = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    const Interval values = value_range(address.stream.subscripts[dim], graph.loops());
    if (values.low != values.high) return std::nullopt;
    offset = offset * shape[dim] + values.low;
  }
  return tilearray::element(address.stream.tensor, offset);
}

/// Reuses what this iteration has loaded or stored there.
Operand load(Graph& graph, const Place& place, const Address& address) {
  const bool padded = !place.domain.is_subset(address.streamed);
  for (auto& [id, reach] : graph.accesses | std::views::reverse) {
    const Node& earlier = graph.node(id);
    if (earlier.stream.tensor != place.tensor) continue;
    if (earlier.kind == Node::Kind::Load) {
      if (!same_address(earlier, address)) continue;
      reach = {reach.cells.unite(place.cells).coalesce(), reach.padded || padded};
      return tilearray::value_of(id);
    }
    if (!may_meet(graph.loops(), earlier, reach, place, address)) continue;
    if (!always_overwrites(earlier) || !same_address(earlier, address) ||
        !place.domain.is_subset(reach.cells.domain())) {
      break;
    }
    return earlier.operands[0];
  }
  const Operand value = graph.builder.load(address.stream, {}, address.index);
  graph.accesses[value.node] = {place.cells, padded};
  return value;
}

/// The latest store of this iteration to the same address, if no access can tell it from `store`.
std::optional<NodeId> previous_store(const Graph& graph, const Node& store, const Place& place,
                                     const Address& address) {
  for (const auto& [id, reach] : graph.accesses | std::views::reverse) {
    const Node& earlier = graph.node(id);
    if (earlier.stream.tensor != place.tensor) continue;
    if (earlier.kind == Node::Kind::Store && same_address(earlier, address)) return id;
    if (!commutes(store) || !commutes(earlier)) {
      if (commutes(store) || may_meet(graph.loops(), earlier, reach, place, address)) break;
    }
  }
  return std::nullopt;
}

/// Deletes an earlier store that this one makes needless, taking over its addend if both add.
void absorb(Graph& graph, NodeId earlier_id, NodeId id) {
  const Node earlier = graph.node(earlier_id);
  const Node store = graph.node(id);
  const isl::map covered = graph.accesses.at(earlier_id).cells;
  Reach& reach = graph.accesses.at(id);
  if (always_overwrites(store)) {
    if (covered.is_subset(reach.cells)) graph.accesses.erase(earlier_id);
    return;
  }
  if (!commutes(store) || !commutes(earlier) || store.predicated || earlier.predicated ||
      !reach.cells.is_subset(covered)) {
    return;
  }
  Operand addend = store.operands[0];
  if (store.stream.guards != earlier.stream.guards) {
    addend = compute(graph, Opcode::Mul, {addend, count(graph, {1}, store.stream.guards)});
  }
  const Operand sum = compute(graph, Opcode::Add, {earlier.operands[0], addend});
  graph.builder.node(id).operands[0] = sum;
  graph.builder.node(id).stream = earlier.stream;
  reach.cells = covered;
  graph.accesses.erase(earlier_id);
}

/// The place in a few parts, which make one more of its subscripts affine; none where that fails.
std::vector<Place> streamable_parts(const Place& place) {
  std::vector<Place> parts;
  for (std::size_t dim = 0; place.large && parts.empty() && dim < place.subscripts.size(); ++dim) {
    const auto* function = std::get_if<isl::pw_aff>(&place.subscripts[dim]);
    if (function == nullptr || to_affine(*function, place.domain)) continue;
    for (const isl::set& domain :
         affine_parts(*function, place.domain).value_or(std::vector<isl::set>{})) {
      Place& part = parts.emplace_back(place);
      part.domain = domain;
      part.cells = place.cells.intersect_domain(domain);
    }
  }
  return parts;
}

}  // namespace

Operand read(Graph& graph, const Place& place, bool read_only) {
  if (place.cells.is_empty()) return constant(0);
  std::optional<Operand> chosen;
  for (const Place& part : streamable_parts(place)) {
    const Operand own = read(graph, part, read_only);
    chosen = chosen ? compute(graph, Opcode::Select,
                              {own, *chosen, membership(graph, part.domain, place.domain)})
                    : own;
  }
  if (chosen) return *chosen;
  const Address address = find_address(graph, place, arch::kStreamRanges);
  if (const auto element = fixed_element(graph, address); element && read_only) return *element;
  const Operand value = load(graph, place, address);
  if (place.domain.is_subset(address.computed)) return value;
  return compute(graph, Opcode::Select,
                 {value, constant(0), membership(graph, address.computed, place.domain)});
}

void write(Graph& graph, const Place& place, Operand value, Update update,
           std::optional<Operand> condition) {
  if (const std::vector<Place> parts = streamable_parts(place); !parts.empty()) {
    for (const Place& part : parts) write(graph, part, value, update, condition);
    return;
  }
  // A sum's third range tells adding from overwriting.
  Address address =
      find_address(graph, place, arch::kStreamRanges - (update == Update::Overwrite ? 0 : 1));
  const isl::set wanted = place.domain.intersect(address.computed);
  const auto guards = find_guards(graph.loops(), wanted, address.streamed);
  if (guards && (guards->empty() || std::ssize(*guards) <= address.free_guards)) {
    address.stream.guards = *guards;
  } else {
    const Operand member = membership(graph, wanted, address.streamed);
    condition = condition ? compute(graph, Opcode::And, {*condition, member}) : member;
  }
  const ir::Type type = graph.builder.program().tensors[place.tensor].type;
  // Adding 0 leaves the store free to merge with its unrolled copies.
  if (condition && update == Update::Add && type == ir::Type::I32 && !has_index(address.index)) {
    value = compute(graph, Opcode::Select, {value, constant(0), *condition});
    condition.reset();
  }
  if (condition) value = compute(graph, Opcode::Grant, {value, *condition});
  const NodeId id = graph.builder.store(value, address.stream, {}, update, address.index);
  graph.builder.node(id).type = type;
  graph.builder.node(id).predicated = condition.has_value();
  const std::optional<NodeId> earlier = previous_store(graph, graph.node(id), place, address);
  graph.accesses[id] = {place.cells};
  if (earlier) absorb(graph, *earlier, id);
}

bool commutes(const Node& access) {
  return access.kind == Node::Kind::Store && access.update != Update::Overwrite &&
         !ir::is_float(access.type);
}

}  // namespace synapse::loops
