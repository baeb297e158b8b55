#include <algorithm>
#include <bit>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <optional>

#include "sim/systemc/batch/graph.h"
#include "sim/systemc/batch/kernels.h"

namespace synapse::sim::model {
namespace {

using arch::Opcode;

/// Numbers the strongly connected components, each after those that it reads.
std::vector<int> number_components(const std::vector<CircuitNode>& nodes, bool with_delays) {
  std::vector<std::pair<int, int>> edges;
  for (int node = 0; node < std::ssize(nodes); ++node) {
    if (nodes[node].kind == NodeKind::Alias) continue;
    for (Ref input : nodes[node].inputs) {
      if (with_delays || input.delay == 0) edges.emplace_back(node, input.node);
    }
  }
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_sorted, edges.begin(),
                                                   edges.end(), nodes.size());
  std::vector<int> numbers(nodes.size());
  boost::strong_components(
      graph, boost::make_iterator_property_map(numbers.begin(), get(boost::vertex_index, graph)));
  return numbers;
}

class Optimiser {
 public:
  explicit Optimiser(std::vector<CircuitNode> nodes)
      : nodes_(std::move(nodes)), negative_zero_(static_cast<int>(nodes_.size())) {
    nodes_.push_back({.value = std::bit_cast<std::uint32_t>(-0.0F)});
  }

  Graph run() {
    count_uses();
    std::vector<Stage> stages = find_stages();
    for (Stage& stage : stages) {
      if (stage.recurrent) stage.recurrent = !make_hold(stage) && !make_reduction(stage);
    }
    for (const Stage& stage : stages) {
      if (stage.recurrent) continue;
      CircuitNode& node = nodes_[stage.nodes.front()];
      if (!make_products(node)) make_overlay(node);
    }
    count_uses();
    stages.insert(stages.begin(), Stage{.nodes = {negative_zero_}});
    std::erase_if(stages, [&](const Stage& stage) { return uses_[stage.nodes.front()] == 0; });
    sort_by_level(stages);
    const int top = stages.empty() ? 0 : stages.back().level + 1;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (nodes_[node].is_sink()) stages.push_back({.nodes = {node}, .level = top});
    }
    mark_sparse(stages);
    return {std::move(nodes_), std::move(stages)};
  }

 private:
  /// Counts the references from the nodes that a store depends on.
  void count_uses() {
    uses_.assign(nodes_.size(), 0);
    std::vector<int> reached;
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (nodes_[node].is_sink()) reached.push_back(node);
    }
    while (!reached.empty()) {
      const CircuitNode& node = nodes_[reached.back()];
      reached.pop_back();
      for (Ref input : node.inputs) {
        if (uses_[input.node]++ == 0) reached.push_back(input.node);
      }
    }
  }

  bool reads(int node, int input) const {
    return std::ranges::count(nodes_[node].inputs, input, &Ref::node) != 0;
  }

  std::vector<Stage> find_stages() const {
    const std::vector<int> components = number_components(nodes_, true);
    const std::vector<int> ranks = number_components(nodes_, false);
    std::vector<Stage> stages(nodes_.size());
    for (int node = 0; node < std::ssize(nodes_); ++node) {
      if (uses_[node] == 0) continue;
      Stage& stage = stages[components[node]];
      stage.nodes.push_back(node);
      stage.recurrent = stage.nodes.size() > 1 || reads(node, node);
    }
    std::erase_if(stages, [](const Stage& stage) { return stage.nodes.empty(); });
    for (Stage& stage : stages) {
      std::ranges::sort(stage.nodes, {}, [&](int node) { return ranks[node]; });
    }
    return stages;
  }

  void sort_by_level(std::vector<Stage>& stages) const {
    std::vector<int> levels(nodes_.size(), -1);
    for (Stage& stage : stages) {
      for (int node : stage.nodes) {
        for (Ref input : nodes_[node].inputs) {
          stage.level = std::max(stage.level, levels[input.node] + 1);
        }
      }
      for (int node : stage.nodes) levels[node] = stage.level;
    }
    std::ranges::stable_sort(stages, {}, &Stage::level);
  }

  /// The trigger of a node that chooses by one.
  std::optional<arch::Trigger> chooser(const CircuitNode& node) const {
    if (node.kind != NodeKind::Operation || node.opcode != Opcode::Select) return std::nullopt;
    const CircuitNode& fire = nodes_[node.inputs[2].node];
    if (fire.kind != NodeKind::Fire) return std::nullopt;
    return arch::Trigger{fire.triggers.front().threshold, node.inputs[2].delay};
  }

  bool make_hold(const Stage& stage) {
    const int self = stage.nodes.front();
    CircuitNode& node = nodes_[self];
    const std::optional<arch::Trigger> trigger = chooser(node);
    if (stage.nodes.size() != 1 || !trigger || node.inputs[0].node == self ||
        node.inputs[1] != Ref{self, 1}) {
      return false;
    }
    node = {.kind = NodeKind::Hold, .inputs = {node.inputs[0]}, .triggers = {*trigger}};
    return true;
  }

  bool make_reduction(Stage& stage) {
    const int self = stage.nodes.back();
    CircuitNode reduction = nodes_[self];
    if (reduction.kind != NodeKind::Operation) return false;
    reduction.kind = NodeKind::Reduction;
    if (stage.nodes.size() == 1 && reduction.inputs[0] == Ref{self, 1}) {
      reduction.inputs[0] = {};
      reduction.triggers = {{.threshold = arch::kStepEnd + 1}};
    } else {
      const int first = stage.nodes.front();
      const std::optional<arch::Trigger> restart = chooser(nodes_[first]);
      if (stage.nodes.size() != 2 || !restart || uses_[first] != 1 ||
          reduction.inputs[0] != Ref{first} || nodes_[first].inputs[1] != Ref{self, 1}) {
        return false;
      }
      reduction.inputs[0] = nodes_[first].inputs[0];
      reduction.triggers = {*restart};
    }
    if (std::ranges::count(reduction.inputs, self, &Ref::node) != 0) return false;
    nodes_[self] = std::move(reduction);
    stage.nodes = {self};
    return true;
  }

  /// When a reference to a `Hold` changes.
  arch::Trigger change(Ref hold) const {
    const arch::Trigger trigger = nodes_[hold.node].triggers.front();
    return {trigger.threshold, trigger.stage + hold.delay};
  }

  /// The node's inputs and triggers as its only reader sees them, or nothing if it has others.
  std::optional<CircuitNode> inlined(Ref ref, NodeKind kind) const {
    if (nodes_[ref.node].kind != kind || uses_[ref.node] != 1) return std::nullopt;
    CircuitNode node = nodes_[ref.node];
    for (Ref& input : node.inputs) input = input.delayed(ref.delay);
    for (arch::Trigger& trigger : node.triggers) trigger.stage += ref.delay;
    return node;
  }

  /// Joins a chain of MACs whose stationary values change together.
  bool make_products(CircuitNode& node) {
    const bool adds = adds_product(node.opcode);
    const bool floats = node.opcode == Opcode::Fmul;
    if (node.kind != NodeKind::Operation || !(adds || floats || node.opcode == Opcode::Mul)) {
      return false;
    }
    Ref factor = node.inputs[adds ? 1 : 0];
    Ref held = node.inputs[adds ? 2 : 1];
    Opcode opcode = adds ? node.opcode : floats ? Opcode::Fmac : Opcode::Mac;
    if (nodes_[held.node].kind != NodeKind::Hold) {
      std::swap(factor, held);
      opcode = with_factors_swapped(opcode);
    }
    if (nodes_[held.node].kind != NodeKind::Hold) return false;

    const Ref sum = adds ? node.inputs[0] : Ref{floats ? negative_zero_ : 0};
    CircuitNode products{NodeKind::Products, opcode, {sum}, {change(held)}};
    std::optional<CircuitNode> earlier = inlined(sum, NodeKind::Products);
    if (earlier && earlier->opcode == products.opcode && earlier->triggers == products.triggers) {
      products = *std::move(earlier);
    }
    products.inputs.insert(products.inputs.end(), {factor, held});
    node = std::move(products);
    return true;
  }

  /// Joins a chain of taps.
  void make_overlay(CircuitNode& node) {
    const std::optional<arch::Trigger> trigger = chooser(node);
    if (!trigger) return;
    CircuitNode overlay =
        inlined(node.inputs[1], NodeKind::Overlay)
            .value_or(CircuitNode{.kind = NodeKind::Overlay, .inputs = {node.inputs[1]}});
    overlay.inputs.push_back(node.inputs[0]);
    overlay.triggers.push_back(*trigger);
    node = std::move(overlay);
  }

  /// Whether a reader can do with the sparse form of one of its inputs.
  bool samples(const CircuitNode& reader, int position) const {
    const Ref ref = reader.inputs[position];
    const CircuitNode& input = nodes_[ref.node];
    if (input.kind == NodeKind::Hold) {
      return reader.kind == NodeKind::Hold || (reader.kind == NodeKind::Overlay && position != 0) ||
             (reader.kind == NodeKind::Products && position != 0 && position % 2 == 0);
    }
    if (input.kind != NodeKind::Reduction || reader.kind != NodeKind::Hold) return false;
    const arch::Trigger capture = reader.triggers.front();
    const arch::Trigger restart = input.triggers.front();
    return capture.threshold >= restart.threshold && capture.stage - ref.delay == restart.stage - 1;
  }

  void mark_sparse(const std::vector<Stage>& stages) {
    for (CircuitNode& node : nodes_) {
      node.sparse = node.kind == NodeKind::Hold || node.kind == NodeKind::Reduction;
    }
    for (const Stage& stage : stages) {
      for (int reader : stage.nodes) {
        const CircuitNode& node = nodes_[reader];
        for (int position = 0; position < std::ssize(node.inputs); ++position) {
          if (!samples(node, position)) nodes_[node.inputs[position].node].sparse = false;
        }
      }
    }
  }

  std::vector<CircuitNode> nodes_;
  int negative_zero_;  ///< Adding it changes no float.
  std::vector<int> uses_;
};

}  // namespace

Graph optimise(std::vector<CircuitNode> nodes) { return Optimiser(std::move(nodes)).run(); }

bool chases_pointers(const Graph& graph) {
  const auto is_load = [&](int node) { return graph.nodes[node].kind == NodeKind::Load; };
  return std::ranges::any_of(graph.stages, [&](const Stage& stage) {
    return stage.recurrent && std::ranges::any_of(stage.nodes, is_load);
  });
}

}  // namespace synapse::sim::model
