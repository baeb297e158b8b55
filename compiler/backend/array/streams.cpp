#include "compiler/backend/array/streams.h"

#include "compiler/tilearray/value_bound.h"

namespace synapse::codegen {

using tilearray::Affine;
using tilearray::Node;

bool accesses_memory(const Node& node) {
  return node.kind == Node::Kind::Load || node.kind == Node::Kind::Store;
}

bool is_indexed(const Node& node) {
  const std::size_t at = node.kind == Node::Kind::Store ? 1 : 0;
  return accesses_memory(node) && node.operands.size() > at &&
         node.operands[at].kind != tilearray::Operand::Kind::None;
}

bool uses_loop(const tilearray::Stream& stream, std::size_t loop) {
  return std::ranges::any_of(
      stream.subscripts, [&](const Affine& subscript) { return subscript.coefficient(loop) != 0; });
}

std::vector<std::optional<std::int64_t>> index_reach(const tilearray::Program& program,
                                                     const Node& node) {
  const ir::Shape& shape = program.tensors[node.stream.tensor].shape;
  std::vector<std::optional<std::int64_t>> reach(shape.size(), 0);
  if (!is_indexed(node)) return reach;
  std::optional<std::int64_t> carry = value_bound(program, node.operands.back());
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    const std::int64_t last = std::clamp<std::int64_t>(
        value_range(node.stream.subscripts[dim], program.loops, node.stream.window_size).high, 0,
        shape[dim] - 1);
    if (carry && (dim == 0 || last + *carry < shape[dim])) {
      reach[dim] = carry;
      break;
    }
    reach[dim].reset();
    if (carry) carry = (last + *carry) / shape[dim];
  }
  return reach;
}

std::optional<Interval> allowed_values(const Condition& condition, const Affine& subscript) {
  if (!same_coefficients(condition.value, subscript) ||
      condition.value.position != subscript.position)
    return std::nullopt;
  return condition.allowed.shifted(subscript.constant - condition.value.constant);
}

std::vector<Condition> conditions(const tilearray::Program& program, const Node& node,
                                  std::span<const tilearray::Loop> loops) {
  const tilearray::Stream& stream = node.stream;
  std::vector<Condition> result;
  const auto merge = [&](const Affine& value, Interval allowed) {
    for (Condition& other : result) {
      if (const auto parallel = allowed_values({value, allowed}, other.value)) {
        other.allowed = other.allowed.intersect(*parallel);
        return;
      }
    }
    result.push_back({value, allowed});
  };
  const auto require = [&](const Affine& value, Interval allowed) {
    if (!allowed.contains(value_range(value, loops, stream.window_size))) merge(value, allowed);
  };

  if (stream.window != tilearray::Stream::Window::All)
    merge({.position = 1}, {0, stream.window_size - 1});
  for (const tilearray::Guard& guard : stream.guards) require(guard.value, {0, guard.size - 1});
  if (accesses_memory(node)) {
    const ir::Shape& shape = program.tensors[stream.tensor].shape;
    for (std::size_t dim = 0; dim < shape.size(); ++dim)
      require(stream.subscripts[dim], {0, shape[dim] - 1});
  }
  // The hardware runs an empty loop once.
  for (const tilearray::Loop& loop : loops) {
    require(loop.extent, {1, value_range(loop.extent, loops).high});
  }
  return result;
}

}  // namespace synapse::codegen
