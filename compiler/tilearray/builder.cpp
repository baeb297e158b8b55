#include "compiler/tilearray/builder.h"

#include <bit>
#include <utility>

#include "compiler/tilearray/check.h"

namespace synapse::tilearray {

using arch::Opcode;

Operand value_of(NodeId node, int distance) {
  return {.kind = Operand::Kind::Value, .node = node, .distance = distance};
}

Operand immediate(std::int32_t value) {
  return {.kind = Operand::Kind::Constant, .bits = static_cast<std::uint32_t>(value)};
}

Operand immediate(float value) { return immediate(std::bit_cast<std::int32_t>(value)); }

Operand element(int tensor, std::int64_t offset) {
  return {.kind = Operand::Kind::Element, .tensor = tensor, .offset = offset};
}

Affine loop_index(int loop, std::int64_t coefficient, std::int64_t constant) {
  Affine affine{constant, std::vector<std::int64_t>(loop + 1)};
  affine.coefficients.back() = coefficient;
  return affine;
}

int Builder::tensor(std::string name, ir::Type type, ir::Shape shape) {
  return tensor({std::move(name), type, std::move(shape)});
}

int Builder::tensor(Tensor tensor) {
  program_.tensors.push_back(std::move(tensor));
  return static_cast<int>(program_.tensors.size()) - 1;
}

int Builder::loop(std::string name, Affine extent) {
  program_.loops.push_back({std::move(name), std::move(extent)});
  return static_cast<int>(program_.loops.size()) - 1;
}

Operand Builder::load(Stream stream, Site site, Operand index) {
  Node node{.kind = Node::Kind::Load, .type = type_of(element(stream.tensor, 0))};
  node.stream = std::move(stream);
  if (index.kind != Operand::Kind::None) node.operands.push_back(index);
  return append(std::move(node), std::move(site));
}

NodeId Builder::store(Operand value, Stream stream, Site site, Node::Update update, Operand index) {
  Node node{.kind = Node::Kind::Store, .type = type_of(element(stream.tensor, 0))};
  node.stream = std::move(stream);
  node.update = update;
  node.operands.push_back(value);
  if (index.kind != Operand::Kind::None) node.operands.push_back(index);
  return append(std::move(node), std::move(site)).node;
}

Operand Builder::count(Affine value, std::vector<Guard> guards, Site site) {
  Node node{.kind = Node::Kind::Count};
  node.stream.subscripts.push_back(std::move(value));
  node.stream.guards = std::move(guards);
  return append(std::move(node), std::move(site));
}

Operand Builder::constant(Operand value, ir::Type type, Site site) {
  return append({.opcode = Opcode::Mov, .type = type, .operands = {value}}, std::move(site));
}

Operand Builder::compute(Opcode opcode, std::vector<Operand> operands, Site site) {
  const ir::Type type = result_type(opcode, operands);
  return append({.opcode = opcode, .type = type, .operands = std::move(operands)}, std::move(site));
}

Operand Builder::accumulate(Opcode opcode, std::vector<Operand> operands, Operand initial,
                            int restart_loops, Site site) {
  const Operand result = compute(opcode, std::move(operands), std::move(site));
  Node& added = node(result.node);
  added.operands.insert(added.operands.begin(), value_of(result.node, 1));
  added.initial = initial;
  added.restart_loops = restart_loops;
  return result;
}

MacResult Builder::mac(Operand input, Operand weight, Operand partial, Site site) {
  return mac(ir::is_float(type_of(input)) ? Opcode::Fmac : Opcode::Mac, input, weight, partial,
             std::move(site));
}

MacResult Builder::mac(Opcode opcode, Operand input, Operand weight, Operand partial, Site site) {
  const bool real = arch::operation(opcode).gives == arch::ValueType::F32;
  const Operand forwarded = forward(input, site);
  // A dot product has no form without a sum, so it adds to the zero that changes no value.
  if (partial.kind == Operand::Kind::None && arch::operation(opcode).products > 1)
    partial = real ? immediate(-0.0F) : immediate(0);
  const Operand accumulated =
      partial.kind == Operand::Kind::None
          ? compute(real ? Opcode::Fmul : Opcode::Mul, {forwarded, weight}, std::move(site))
          : compute(opcode, {partial, forwarded, weight}, std::move(site));
  node(accumulated.node).beside = forwarded.node;
  return {accumulated, forwarded};
}

Operand Builder::forward(Operand value, Site site) {
  return append({.kind = Node::Kind::Forward, .type = type_of(value), .operands = {value}},
                std::move(site));
}

Operand Builder::hold(Operand value, int position, Site site) {
  return append(
      {.kind = Node::Kind::Hold, .type = type_of(value), .operands = {value}, .position = position},
      std::move(site));
}

Operand Builder::drain(Operand value, Operand passing, int position, Site site) {
  Node node{
      .kind = Node::Kind::Drain, .type = type_of(value), .operands = {value}, .position = position};
  if (passing.kind != Operand::Kind::None) node.operands.push_back(passing);
  return append(std::move(node), std::move(site));
}

void Builder::order(NodeId before, NodeId after, int distance) {
  program_.orderings.push_back({before, after, distance});
}

Program Builder::build() const {
  check(program_);
  return program_;
}

Operand Builder::append(Node node, Site site) {
  node.tile = site.tile;
  node.origin = std::move(site.origin);
  program_.nodes.push_back(std::move(node));
  return value_of(NodeId{static_cast<int>(program_.nodes.size()) - 1});
}

// What does not exist counts as i32 here, and `check` reports it with the node's name.
ir::Type Builder::type_of(const Operand& operand) const {
  const auto position = static_cast<std::size_t>(index(operand.node));
  if (operand.kind == Operand::Kind::Value && position < program_.nodes.size()) {
    return program_.nodes[position].type;
  }
  const auto tensor = static_cast<std::size_t>(operand.tensor);
  if (operand.kind == Operand::Kind::Element && tensor < program_.tensors.size()) {
    return program_.tensors[tensor].bundling ? ir::Type::I32 : program_.tensors[tensor].type;
  }
  return ir::Type::I32;
}

ir::Type Builder::result_type(Opcode opcode, const std::vector<Operand>& operands) const {
  const arch::ValueType gives = arch::operation(opcode).gives;
  if (gives == arch::ValueType::F32) return ir::Type::F32;
  if (gives == arch::ValueType::Any) {
    for (const Operand& operand : operands) {
      if (operand.kind != Operand::Kind::Constant) return type_of(operand);
    }
  }
  return ir::Type::I32;
}

}  // namespace synapse::tilearray
