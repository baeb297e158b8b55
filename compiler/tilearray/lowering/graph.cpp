#include "compiler/tilearray/lowering/graph.h"

#include <algorithm>

#include "compiler/tilearray/arithmetic.h"

namespace synapse::loops {
namespace {

using arch::Opcode;

bool is_value(const Operand& operand) { return operand.kind == Operand::Kind::Value; }

template <typename AnyNode, typename Visit>
void for_each_operand(AnyNode& node, Visit visit) {
  std::ranges::for_each(node.operands, visit);
  visit(node.initial);
}

template <typename Matches>
std::optional<Operand> find_node(const Graph& graph, Matches matches) {
  const std::vector<Node>& nodes = graph.builder.program().nodes;
  const auto found = std::ranges::find_if(nodes, matches);
  if (found == nodes.end()) return std::nullopt;
  return tilearray::value_of(NodeId{static_cast<int>(found - nodes.begin())});
}

void mark_needed(const Graph& graph, NodeId id, std::vector<bool>& needed) {
  if (needed[index(id)]) return;
  needed[index(id)] = true;
  for_each_operand(graph.node(id), [&](const Operand& operand) {
    if (is_value(operand)) mark_needed(graph, operand.node, needed);
  });
}

void append_after_operands(const Graph& graph, NodeId id, std::vector<bool>& waiting,
                           std::vector<NodeId>& order) {
  if (!waiting[index(id)]) return;
  waiting[index(id)] = false;
  for_each_operand(graph.node(id), [&](const Operand& operand) {
    if (is_value(operand) && operand.distance == 0) {
      append_after_operands(graph, operand.node, waiting, order);
    }
  });
  order.push_back(id);
}

}  // namespace

Operand compute(Graph& graph, Opcode opcode, const std::vector<Operand>& operands) {
  if (std::ranges::count(operands, Operand::Kind::Constant, &Operand::kind) ==
          std::ssize(operands) &&
      opcode != Opcode::Grant) {
    const auto word = [&](std::size_t at) {
      return tilearray::Word{at < operands.size() ? operands[at].bits : 0, true};
    };
    return constant(tilearray::apply(opcode, word(0), word(1), word(2)).bits);
  }
  const auto same = find_node(graph, [&](const Node& node) {
    return node.kind == Node::Kind::Compute && node.opcode == opcode && node.operands == operands;
  });
  return same ? *same : graph.builder.compute(opcode, operands);
}

Operand count(Graph& graph, const Affine& value, const std::vector<tilearray::Guard>& guards) {
  if (is_constant(value) && guards.empty()) return constant(value.constant);
  const auto same = find_node(graph, [&](const Node& node) {
    return node.kind == Node::Kind::Count && node.stream.subscripts[0] == value &&
           node.stream.guards == guards;
  });
  return same ? *same : graph.builder.count(value, guards);
}

Operand add_scaled(Graph& graph, const Operand& sum, const Operand& value, std::int64_t factor) {
  const bool absent = sum.kind == Operand::Kind::None || sum == constant(0);
  if (factor == -1) return compute(graph, Opcode::Sub, {absent ? constant(0) : sum, value});
  const Operand scaled =
      factor == 1 ? value : compute(graph, Opcode::Mul, {value, constant(factor)});
  return absent ? scaled : compute(graph, Opcode::Add, {sum, scaled});
}

Operand index_operand(const Node& access) {
  const std::size_t position = access.kind == Node::Kind::Store ? 1 : 0;
  return position < access.operands.size() ? access.operands[position] : Operand{};
}

std::vector<NodeId> live_nodes(const Graph& graph) {
  std::vector<bool> waiting(graph.builder.program().nodes.size());
  for (const auto& [id, reach] : graph.accesses) {
    if (graph.node(id).kind == Node::Kind::Store) mark_needed(graph, id, waiting);
  }
  std::vector<NodeId> order;
  for (const auto& [id, reach] : graph.accesses) append_after_operands(graph, id, waiting, order);
  for (int id = 0; id < std::ssize(waiting); ++id) {
    append_after_operands(graph, NodeId{id}, waiting, order);
  }
  return order;
}

std::vector<NodeId> users(const Graph& graph, NodeId id) {
  std::vector<NodeId> found;
  for (NodeId user : live_nodes(graph)) {
    for_each_operand(graph.node(user), [&](const Operand& operand) {
      if (is_value(operand) && operand.node == id) found.push_back(user);
    });
  }
  return found;
}

void replace_uses(Graph& graph, NodeId from, NodeId to) {
  for (NodeId user : users(graph, from)) {
    for_each_operand(graph.builder.node(user), [&](Operand& operand) {
      if (is_value(operand) && operand.node == from) operand.node = to;
    });
  }
}

tilearray::Program finish(const Graph& graph) {
  const tilearray::Program& whole = graph.builder.program();
  tilearray::Program program{.name = whole.name, .loops = whole.loops};
  std::map<int, int> tensors;
  const auto renumber = [&](int& tensor) {
    const auto [entry, added] = tensors.emplace(tensor, program.tensors.size());
    if (added) program.tensors.push_back(whole.tensors[tensor]);
    tensor = entry->second;
  };
  const std::vector<NodeId> order = live_nodes(graph);
  std::map<NodeId, NodeId> ids;
  for (int at = 0; at < std::ssize(order); ++at) ids[order[at]] = NodeId{at};
  for (NodeId id : order) {
    Node& node = program.nodes.emplace_back(whole.node(id));
    if (graph.accesses.contains(id)) renumber(node.stream.tensor);
    for_each_operand(node, [&](Operand& operand) {
      if (is_value(operand)) operand.node = ids.at(operand.node);
      if (operand.kind == Operand::Kind::Element) renumber(operand.tensor);
    });
  }
  for (const tilearray::Ordering& ordering : whole.orderings) {
    program.orderings.push_back(
        {ids.at(ordering.before), ids.at(ordering.after), ordering.distance});
  }
  return program;
}

}  // namespace synapse::loops
