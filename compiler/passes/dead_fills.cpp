#include "compiler/passes/dead_fills.h"

#include <algorithm>
#include <span>

#include "compiler/passes/helpers.h"
#include "compiler/tilearray/affine.h"

namespace synapse::compiler {
namespace {

using tilearray::Affine;
using tilearray::Node;
using tilearray::Operand;

/// The elements that a store is sure to overwrite.
isl::set overwritten(const tilearray::Program& program, const Node& store) {
  const tilearray::Stream& stream = store.stream;
  std::vector<tilearray::Loop> loops = program.loops;
  for (std::size_t loop = 0; loop < loops.size() && store.update == Node::Update::Sum; ++loop) {
    const auto moves = [&](const Affine& subscript) { return subscript.coefficient(loop) != 0; };
    if (std::ranges::none_of(stream.subscripts, moves)) loops[loop].extent = {1};
  }
  loops.push_back({"position", {std::max(1, stream.window_size)}});
  isl::set active = tilearray::iterations(loops);
  const auto function = [&](Affine value) {
    value.coefficients.resize(loops.size());
    value.coefficients.back() = value.position;
    return isl::pw_aff(tilearray::to_isl(value, active.space()));
  };
  for (const tilearray::Guard& guard : stream.guards) {
    active = active.intersect(function(guard.value).ge_set(function({})))
                 .intersect(function(guard.value).lt_set(function({guard.size})));
  }
  isl::map elements = isl::manage(isl_map_from_domain(active.copy()));
  for (const Affine& subscript : stream.subscripts) {
    elements = isl::manage(
        isl_map_flat_range_product(elements.release(), function(subscript).as_map().release()));
  }
  return elements.range();
}

bool reads(const tilearray::Program& program, const std::string& buffer) {
  const auto is_element = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::Element && program.tensors[operand.tensor].name == buffer;
  };
  return std::ranges::any_of(program.nodes, [&](const Node& node) {
    return (node.kind == Node::Kind::Load && program.tensors[node.stream.tensor].name == buffer) ||
           is_element(node.initial) || std::ranges::any_of(node.operands, is_element);
  });
}

bool reads(const ir::Kernel& kernel, const std::string& buffer) {
  return std::ranges::any_of(kernel.statements, [&](const ir::Statement& statement) {
    return std::ranges::any_of(statement.ops, [&](const ir::Op& op) {
      return op.kind == ir::OpKind::Read && kernel.buffers[op.access.buffer].name == buffer;
    });
  });
}

bool overwrites(const tilearray::Program& program, const std::string& buffer) {
  const auto tensor = std::ranges::find(program.tensors, buffer, &tilearray::Tensor::name);
  const auto rectangular = [](const tilearray::Loop& loop) {
    return is_constant(loop.extent) && loop.extent.constant > 0;
  };
  if (tensor == program.tensors.end() || !std::ranges::all_of(program.loops, rectangular))
    return false;
  std::vector<tilearray::Loop> dimensions;
  for (std::int64_t size : tensor->shape) dimensions.push_back({"", {size}});
  isl::set left = tilearray::iterations(dimensions);
  for (const Node& node : program.nodes) {
    if (node.kind != Node::Kind::Store || &program.tensors[node.stream.tensor] != &*tensor)
      continue;
    const bool indexed = node.operands.size() > 1 && node.operands[1].kind != Operand::Kind::None;
    if (indexed || node.predicated || node.update == Node::Update::Add) continue;
    left = left.subtract(overwritten(program, node)).coalesce();
  }
  return left.is_empty();
}

/// Whether the parts overwrite the whole buffer before any of them reads it.
bool is_dead_in(std::span<const Part> parts, const std::string& buffer) {
  for (const Part& part : parts) {
    const auto* mapped = std::get_if<mapper::Mapped>(&part);
    if (mapped ? reads(mapped->program, buffer) : reads(std::get<ir::Kernel>(part), buffer))
      return false;
    if (mapped && overwrites(mapped->program, buffer)) return true;
  }
  return false;
}

}  // namespace

Function drop_dead_fills(Function function) {
  for (std::size_t at = 0; at + 1 < function.parts.size(); ++at) {
    auto* kernel = std::get_if<ir::Kernel>(&function.parts[at]);
    if (kernel == nullptr) continue;
    std::vector<ir::Statement> live;
    std::ranges::remove_copy_if(
        kernel->statements, std::back_inserter(live), [&](const ir::Statement& statement) {
          return statement.ops[statement.value].kind == ir::OpKind::Constant &&
                 is_dead_in(std::span(function.parts).subspan(at),
                            kernel->buffers[statement.target.buffer].name);
        });
    kernel->statements = std::move(live);
    kernel->order = order_of(kernel->order, *kernel);
  }
  return function;
}

}  // namespace synapse::compiler
