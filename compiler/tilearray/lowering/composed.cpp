// Finds in a graph the operations whose rows say what they compute.
#include <algorithm>
#include <functional>

#include "compiler/tilearray/lowering/rewrites.h"

namespace synapse::loops {
namespace {

using arch::Opcode;
using arch::Term;

/// By term of an expression: the graph's value that it stands for.
using Binding = std::vector<std::optional<Operand>>;
using Accept = std::function<bool(const Binding&)>;

/// Tries each way to bind the term and those below it, until one is accepted.
bool bind_term(const Graph& graph, const arch::Expression& expression, int at, const Operand& value,
               Binding binding, const Accept& accept) {
  if (binding[at]) return *binding[at] == value && accept(binding);
  binding[at] = value;
  const Term& term = expression[at];
  if (term.kind == Term::Kind::Operand) return accept(binding);
  if (term.kind == Term::Kind::Literal) return value == constant(term.value) && accept(binding);
  if (value.kind != Operand::Kind::Value) return false;
  const Node& node = graph.node(value.node);
  if (node.kind != Node::Kind::Compute || node.opcode != term.opcode) return false;

  std::vector<Operand> operands = node.operands;
  const std::function<bool(std::size_t, const Binding&)> from = [&](std::size_t input,
                                                                    const Binding& so_far) {
    if (input == operands.size()) return accept(so_far);
    return bind_term(graph, expression, term.inputs[input], operands[input], so_far,
                     [&](const Binding& more) { return from(input + 1, more); });
  };
  if (from(0, binding)) return true;
  if (!arch::operation(term.opcode).commutes) return false;
  std::swap(operands[0], operands[1]);
  return from(0, binding);
}

class Fuser {
 public:
  Fuser(Graph& graph, const arch::Operation& row, const arch::Architecture& arch,
        const std::set<NodeId>& carried)
      : graph_(graph), row_(row), arch_(arch), carried_(carried) {}

  void run() {
    const int root = static_cast<int>(row_.expression.size()) - 1;
    for (NodeId id : live_nodes(graph_)) {
      if (graph_.node(id).opcode != row_.expression[root].opcode) continue;
      bind_term(graph_, row_.expression, root, tilearray::value_of(id), Binding(root + 1),
                [&](const Binding& binding) {
                  const bool gains = hides_no_value(binding) &&
                                     (!row_.is_composed() || (has_room() && keeps_pace(binding)));
                  if (gains) replace(id, binding);
                  return gains;
                });
    }
  }

 private:
  bool hides_no_value(const Binding& binding) const {
    std::map<NodeId, std::size_t> uses;
    for (const Term& term : row_.expression) {
      for (int input : term.inputs) {
        if (row_.expression[input].kind == Term::Kind::Call) ++uses[binding[input]->node];
      }
    }
    return std::ranges::all_of(
        uses, [&](const auto& use) { return users(graph_, use.first).size() == use.second; });
  }

  /// Where few tiles have the unit, the other tiles do the rest of the work without it.
  bool has_room() const {
    std::int64_t left = 1;
    for (const Term& term : row_.expression) {
      if (term.kind != Term::Kind::Call) continue;
      if (!arch_.has(term.opcode)) return true;
      --left;
    }
    for (NodeId id : live_nodes(graph_))
      left += graph_.node(id).kind == Node::Kind::Compute ? 1 : 0;
    const std::int64_t tiles = std::ssize(arch_.tiles());
    const auto units = std::ranges::count_if(
        arch_.tiles(), [&](const arch::Tile& tile) { return tile.supports(row_.opcode); });
    return fused_ < units * ((left + tiles - 1) / tiles);
  }

  /// Whether no recurrence gets longer. Only operand a can restart one without a `mov`.
  bool keeps_pace(const Binding& binding) const {
    for (int at = 0; at < std::ssize(binding); ++at) {
      const Term& term = row_.expression[at];
      if (term.kind != Term::Kind::Operand || !depends_on(graph_, *binding[at], carried_)) continue;
      constexpr int kUnreached = -1000;
      std::array<int, 3> starts = {kUnreached, kUnreached, kUnreached};
      starts[term.value] = 0;
      const int apart = arch::evaluate(
          row_.expression, starts, [](std::uint32_t) { return kUnreached; },
          [&](Opcode opcode, const std::array<int, 3>& inputs) {
            const auto used = std::span(inputs).first(arch::operation(opcode).operands);
            return std::ranges::max(used) + arch_.feedback_latency(opcode);
          });
      const bool needs_move = term.value != 0 && carried_.contains(binding[at]->node);
      if (arch_.feedback_latency(row_.opcode) + (needs_move ? 1 : 0) > apart) return false;
    }
    return true;
  }

  void replace(NodeId id, const Binding& binding) {
    Node& node = graph_.builder.node(id);
    node.opcode = row_.opcode;
    node.described = arch_.described_operation(row_.opcode);
    node.operands.resize(row_.operands);
    for (int at = 0; at < std::ssize(binding); ++at) {
      const Term& term = row_.expression[at];
      if (term.kind == Term::Kind::Operand) node.operands[term.value] = *binding[at];
    }
    ++fused_;
  }

  Graph& graph_;
  const arch::Operation& row_;
  const arch::Architecture& arch_;
  const std::set<NodeId>& carried_;
  int fused_ = 0;
};

/// The saturating rows take the maximum first, and either order gives the same value.
void order_saturations(Graph& graph) {
  const auto other_than = [&](NodeId id, Opcode opcode,
                              std::int64_t bound) -> std::optional<Operand> {
    const Node& node = graph.node(id);
    if (node.opcode != opcode || std::ranges::count(node.operands, constant(bound)) != 1)
      return std::nullopt;
    return node.operands[node.operands[0] == constant(bound) ? 1 : 0];
  };
  for (NodeId id : live_nodes(graph)) {
    for (const std::int64_t low : {-128, 0}) {
      const std::optional<Operand> inner = other_than(id, Opcode::Max, low);
      if (!inner || inner->kind != Operand::Kind::Value) continue;
      const std::optional<Operand> value = other_than(inner->node, Opcode::Min, low + 255);
      if (!value || users(graph, inner->node).size() != 1) continue;
      const auto rewrite = [&](NodeId node, Opcode opcode, const Operand& operand,
                               std::int64_t bound) {
        graph.builder.node(node).opcode = opcode;
        graph.builder.node(node).operands = {operand, constant(bound)};
      };
      rewrite(inner->node, Opcode::Max, *value, low);
      rewrite(id, Opcode::Min, *inner, low + 255);
    }
  }
}

}  // namespace

void fuse_operations(Graph& graph, const arch::Architecture& arch,
                     const std::set<NodeId>& carried) {
  const auto fuse = [&](const arch::Operation& row) {
    if (!row.expression.empty() && arch.has(row.opcode)) Fuser(graph, row, arch, carried).run();
  };
  std::vector<const arch::Operation*> own;
  for (const arch::Operation& row : arch.operations().subspan(arch::kOpcodeCount))
    own.push_back(&row);
  std::ranges::stable_sort(own, std::greater(),
                           [](const auto* row) { return row->expression.size(); });
  for (const arch::Operation* row : own) fuse(*row);
  if (arch.has(Opcode::SaturateI8)) order_saturations(graph);
  std::ranges::for_each(arch::operations(), fuse);
}

void fuse_multiply_adds(Graph& graph, const arch::Architecture& arch) {
  for (const Opcode opcode : {Opcode::Mac, Opcode::Fmac}) {
    if (arch.has(opcode)) Fuser(graph, arch.operation(opcode), arch, {}).run();
  }
}

}  // namespace synapse::loops
