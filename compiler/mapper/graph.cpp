#include "compiler/mapper/graph.h"

#include <algorithm>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/strong_components.hpp>
#include <map>
#include <set>
#include <tuple>

#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using tilearray::Program;
using Kind = Node::Kind;

using ConstantKey = std::tuple<Operand::Kind, std::uint32_t, int, std::int64_t>;

ConstantKey key_of(const Operand& operand) {
  return {operand.kind, operand.bits, operand.tensor, operand.offset};
}

bool is_constant(const Operand& operand) {
  return operand.kind == Operand::Kind::Constant || operand.kind == Operand::Kind::Element;
}

/// The crossbar has a zero of its own.
bool needs_immediate(const Operand& operand) {
  return operand.kind == Operand::Kind::Element ||
         (operand.kind == Operand::Kind::Constant && operand.bits != 0);
}

/// The constants of a node that must come from elsewhere. A constant that has a `Mov` already
/// yields the immediate to one that has none.
std::vector<Operand*> surplus_constants(Node& node, const std::map<ConstantKey, NodeId>& moves) {
  std::vector<Operand*> constants;
  const bool has_immediate = node.kind == Kind::Compute || node.kind == Kind::Store;
  for (Operand& operand : node.operands) {
    if (has_immediate ? needs_immediate(operand) : is_constant(operand)) {
      constants.push_back(&operand);
    }
  }
  if (needs_immediate(node.initial)) constants.push_back(&node.initial);
  if (!has_immediate || constants.empty()) return constants;
  const auto lacking = std::ranges::find_if(
      constants, [&](const Operand* operand) { return !moves.contains(key_of(*operand)); });
  const ConstantKey kept = key_of(lacking == constants.end() ? *constants.front() : **lacking);
  std::erase_if(constants, [&](const Operand* operand) { return key_of(*operand) == kept; });
  return constants;
}

using Arcs = std::vector<std::pair<int, int>>;

auto make_digraph(const Arcs& arcs, std::size_t vertices) {
  return boost::compressed_sparse_row_graph<>(boost::edges_are_unsorted_multi_pass, arcs.begin(),
                                              arcs.end(), vertices);
}

/// Lists the vertices of a search, each after all that it leads to, and notes a cycle.
struct FinishOrder : boost::default_dfs_visitor {
  std::vector<int>* order;
  bool* has_cycle;

  void back_edge(auto /*edge*/, const auto& /*graph*/) const { *has_cycle = true; }
  void finish_vertex(std::size_t vertex, const auto& /*graph*/) const {
    order->push_back(static_cast<int>(vertex));
  }
};

class GraphBuilder {
 public:
  GraphBuilder(const Program& program, const arch::Architecture& arch)
      : program_(program), arch_(arch), count_(static_cast<int>(program.nodes.size())) {}

  OrRefusal<Graph> build() {
    if (const auto added = add_tasks(); !added) return pass_on(added);
    for (int id = 0; id < count_; ++id) add_edges(NodeId{id});
    if (const auto read = check_holds(); !read) return pass_on(read);
    for (const tilearray::Ordering& ordering : program_.orderings) add_ordering(ordering);
    for (const Task& task : graph_.tasks) count_arrivals(task);
    if (const auto sorted = sort_tasks(); !sorted) return pass_on(sorted);
    return std::move(graph_);
  }

 private:
  /// By node: the computation whose tile it must share, or itself.
  std::vector<int> find_owners() const {
    std::vector<int> owners(count_);
    for (int id = 0; id < count_; ++id) owners[id] = id;
    for (int id = 0; id < count_; ++id) {
      const Node& node = program_.nodes[id];
      const auto claim_hold = [&](const Operand& operand) {
        if (operand.kind == Operand::Kind::Value &&
            program_.node(operand.node).kind == Kind::Hold) {
          owners[index(operand.node)] = id;
        }
      };
      std::ranges::for_each(node.operands, claim_hold);
      claim_hold(node.initial);
      if (node.beside) owners[index(*node.beside)] = id;
    }
    return owners;
  }

  /// Drains that name one tile take turns: each has the shadow register for a single step.
  bool shares_its_tile(const Node& node) const {
    return node.kind == Kind::Drain && node.tile && drains_.at(*node.tile).size() > 1;
  }

  OrRefusal<void> add_tasks() {
    for (int id = 0; id < count_; ++id) {
      const Node& node = program_.nodes[id];
      if (node.kind == Kind::Drain && node.tile) drains_[*node.tile].push_back(NodeId{id});
    }
    const std::vector<int> owners = find_owners();
    graph_.task_of.resize(count_);
    for (int id = 0; id < count_; ++id) {
      if (owners[id] != id) continue;
      graph_.groups.push_back({.node = NodeId{id}});
      graph_.task_of[id] = add_task(NodeId{id}, static_cast<int>(graph_.groups.size()) - 1);
    }
    for (int id = 0; id < count_; ++id) {
      const int owner = graph_.task_of[owners[id]];
      const int group = graph_.tasks[owner].group;
      graph_.task_of[id] =
          program_.nodes[id].kind == Kind::Hold ? add_task(NodeId{id}, group) : owner;
      if (!program_.nodes[id].tile) continue;
      if (auto pinned = pin(graph_.groups[group], NodeId{id}); !pinned) return pinned;
    }
    return {};
  }

  int add_task(NodeId id, int group_index) {
    const Node& node = program_.node(id);
    Group& group = graph_.groups[group_index];
    Task task{.node = id, .group = group_index, .captures = node.kind == Kind::Hold};
    task.demand = {.operations = node.kind == Kind::Compute,
                   .loads = node.kind == Kind::Load || node.kind == Kind::Count,
                   .stores = node.kind == Kind::Store,
                   .stationary = node.kind == Kind::Hold || node.kind == Kind::Drain};
    task.position = node.position;
    if (shares_its_tile(node)) {
      graph_.interleaves = true;
      task.demand.taps = 1;
      task.demand.stationary = drains_.at(*node.tile).front() == id;
    }
    group.demand.add(task.demand);
    if (node.kind == Kind::Compute) {
      group.units = node.operation().units;
      group.operation = node.operation().name;
    }
    for (int position = Route::kInitial; position < std::ssize(node.operands); ++position) {
      const Operand& operand = position < 0 ? node.initial : node.operands[position];
      if (is_index(node, position) && operand.kind != Operand::Kind::None) group.indexed = true;
      if (needs_immediate(operand)) {
        task.immediate = immediates_.emplace(key_of(operand), immediates_.size() + 1).first->second;
      }
    }
    graph_.tasks.push_back(std::move(task));
    return static_cast<int>(graph_.tasks.size()) - 1;
  }

  static bool is_index(const Node& node, int position) {
    return (node.kind == Kind::Load && position == 0) ||
           (node.kind == Kind::Store && position == 1);
  }

  OrRefusal<void> pin(Group& group, NodeId id) const {
    const arch::Coord at = *program_.node(id).tile;
    const arch::Tile* tile = arch_.find_tile(at);
    if (!tile) {
      return refuse("{}: the {}x{} array has no such tile", describe(program_, id), arch_.columns(),
                    arch_.rows());
    }
    if (group.tile && *group.tile != tile->id) {
      return refuse("{}: it must be on the tile of everything else that serves {}",
                    describe(program_, id), describe(program_, group.node));
    }
    group.tile = tile->id;
    return {};
  }

  void add_edges(NodeId id) {
    const Node& node = program_.node(id);
    for (int position = Route::kInitial; position < std::ssize(node.operands); ++position) {
      const Operand& operand = position < 0 ? node.initial : node.operands[position];
      if (operand.kind != Operand::Kind::Value) continue;
      const Node& producer = program_.node(operand.node);
      Edge edge{.from = graph_.task_of[index(operand.node)],
                .to = graph_.task_of[index(id)],
                .distance = operand.distance,
                .lead = -steps_to_operand(node, position, arch_),
                .consumer = id,
                .operand = position};
      if (producer.kind == Kind::Hold) {
        edge.ready = 1;
        edge.distance = -producer.position;
      } else {
        edge.value = index(operand.node);
        edge.ready = steps_to_value(producer, arch_);
        edge.must_move = must_move(producer, node, position);
      }
      if (shares_its_tile(node) && position == 0) {
        edge.distance -= node.position;
        edge.lead = 1;
      } else if (node.kind == Kind::Drain && position == 0) {
        edge.to = add_capture(id);
      }
      add_edge(edge);
    }
  }

  /// The stationary register changes in one step, so all who read it must do so in one step.
  OrRefusal<void> check_holds() const {
    for (const Task& task : graph_.tasks) {
      if (program_.node(task.node).kind != Kind::Hold) continue;
      const Edge& first = graph_.edges[task.out.front()];
      const auto differs = [&](int id) { return graph_.edges[id].lead != first.lead; };
      if (std::ranges::none_of(task.out, differs)) continue;
      return refuse(
          "{}: it takes its addend later than its factors, so one held value cannot be both; pass "
          "that value through a mov",
          describe(program_, first.consumer));
    }
    return {};
  }

  /// A forward counts as every kind of user, so that what it passes on is fit for them all.
  bool must_move(const Node& producer, const Node& consumer, int position) const {
    const bool taps =
        consumer.kind == Kind::Forward || (consumer.kind == Kind::Drain && position == 1);
    if (producer.kind == Kind::Drain) return taps;
    return producer.kind == Kind::Compute && arch_.latency(producer.opcode) == 1 &&
           (taps || consumer.kind == Kind::Compute);
  }

  int add_capture(NodeId drain) {
    const int task = graph_.task_of[index(drain)];
    const int capture = static_cast<int>(graph_.tasks.size());
    graph_.tasks.push_back({.node = drain, .group = graph_.tasks[task].group, .captures = true});
    add_edge({.from = capture, .to = task, .distance = -program_.node(drain).position, .ready = 1});
    return capture;
  }

  /// Requests of one step are served in any order, and a load is issued a step before its time.
  /// Iterations that are further apart than the step history never overlap.
  void add_ordering(const tilearray::Ordering& ordering) {
    add_edge({.from = graph_.task_of[index(ordering.before)],
              .to = graph_.task_of[index(ordering.after)],
              .distance = std::min(ordering.distance, arch_.stages()),
              .ready = program_.node(ordering.before).kind != Kind::Load,
              .lead = program_.node(ordering.after).kind == Kind::Load});
  }

  void add_edge(const Edge& edge) {
    const int id = static_cast<int>(graph_.edges.size());
    graph_.edges.push_back(edge);
    // A forward that feeds the node beside it constrains nothing.
    if (edge.from == edge.to && edge.distance == 0 && edge.delay(0) <= 0) return;
    graph_.tasks[edge.from].out.push_back(id);
    graph_.tasks[edge.to].in.push_back(id);
  }

  void count_arrivals(const Task& task) {
    std::map<int, std::set<std::pair<int, int>>> by_lead;
    int& arrivals = graph_.groups[task.group].arrivals;
    for (int id : task.in) {
      const Edge& edge = graph_.edges[id];
      if (!edge.must_move) continue;
      by_lead[edge.lead].emplace(edge.value, edge.distance);
      arrivals = std::max<int>(arrivals, std::ssize(by_lead[edge.lead]));
    }
  }

  OrRefusal<void> sort_tasks() {
    Arcs all;
    Arcs within_iteration;
    for (const Task& task : graph_.tasks) {
      for (int id : task.out) {
        const Edge& edge = graph_.edges[id];
        all.emplace_back(edge.from, edge.to);
        if (edge.distance <= 0) within_iteration.push_back(all.back());
      }
    }
    std::vector<int>& order = graph_.order;
    bool has_cycle = false;
    boost::depth_first_search(make_digraph(within_iteration, graph_.tasks.size()),
                              boost::visitor(FinishOrder{{}, &order, &has_cycle}));
    if (has_cycle) {
      return refuse("in program '{}', a computation depends on the forward that is beside it",
                    program_.name);
    }
    std::ranges::reverse(order);
    // Tarjan's algorithm numbers a component after those that depend on it.
    std::vector<int> components(graph_.tasks.size());
    boost::strong_components(
        make_digraph(all, graph_.tasks.size()),
        boost::make_iterator_property_map(components.begin(), boost::identity_property_map()));
    std::ranges::stable_sort(order, [&](int a, int b) { return components[a] > components[b]; });
    for (auto first = order.begin(); first != order.end();) {
      const auto last = std::find_if(
          first, order.end(), [&](int task) { return components[task] != components[*first]; });
      add_recurrence({first, last}, components);
      first = last;
    }
    return {};
  }

  void add_recurrence(std::span<const int> tasks, const std::vector<int>& components) {
    Recurrence recurrence;
    std::vector<int> carried;
    for (int task : tasks) {
      for (int id : graph_.tasks[task].out) {
        const Edge& edge = graph_.edges[id];
        if (components[edge.to] != components[task]) continue;
        (edge.distance > 0 ? carried : recurrence.edges).push_back(id);
      }
    }
    if (carried.empty()) return;
    recurrence.tasks.assign(tasks.begin(), tasks.end());
    recurrence.carried = static_cast<int>(carried.size());
    recurrence.edges.insert(recurrence.edges.end(), carried.begin(), carried.end());
    for (int task : tasks) graph_.tasks[task].recurrence = std::ssize(graph_.recurrences);
    graph_.recurrences.push_back(std::move(recurrence));
  }

  const Program& program_;
  const arch::Architecture& arch_;
  int count_;
  Graph graph_;
  std::map<ConstantKey, int> immediates_;
  std::map<arch::Coord, std::vector<NodeId>> drains_;
};

}  // namespace

int Demand::excess(int ii, int contexts) const {
  const int streams = std::min(ii, contexts);
  return std::max(0, operations - ii) + std::max(0, loads - arch::kLoadPorts * streams) +
         std::max(0, stores - streams) + std::max(0, stationary - 1) + std::max(0, taps - ii);
}

bool Group::finds_units_on(const arch::Tile& candidate) const {
  if (indexed) return candidate.has_indexed_memory();
  return demand.loads + demand.stores > 0 ? candidate.has_memory()
                                          : candidate.units.contains(units);
}

int steps_to_value(const Node& node, const arch::Architecture& arch) {
  if (node.kind == Kind::Load || node.kind == Kind::Count) return arch.load_latency() - 1;
  return node.kind == Kind::Compute ? arch.latency(node.opcode) - 1 : 0;
}

int steps_to_operand(const Node& node, int position, const arch::Architecture& arch) {
  if (node.kind == Kind::Load) return -1;
  return node.kind == Kind::Compute ? arch.operand_delay(node.opcode, std::max(position, 0)) : 0;
}

void materialize_constants(Program& program) {
  std::map<ConstantKey, NodeId> moves;
  std::vector<Node> appended;
  for (Node& node : program.nodes) {
    for (Operand* operand : surplus_constants(node, moves)) {
      const NodeId next{static_cast<int>(program.nodes.size() + appended.size())};
      const auto [move, is_new] = moves.emplace(key_of(*operand), next);
      if (is_new) {
        const bool is_element = operand->kind == Operand::Kind::Element;
        appended.push_back({.opcode = arch::Opcode::Mov,
                            .type = is_element ? program.tensors[operand->tensor].type : node.type,
                            .operands = {*operand},
                            .origin = node.origin});
      }
      *operand = {.kind = Operand::Kind::Value, .node = move->second};
    }
  }
  program.nodes.insert(program.nodes.end(), appended.begin(), appended.end());
}

OrRefusal<Graph> try_build_graph(const Program& program, const arch::Architecture& arch) {
  return GraphBuilder(program, arch).build();
}

Graph build_graph(const Program& program, const arch::Architecture& arch) {
  return value_or_throw(try_build_graph(program, arch));
}

}  // namespace synapse::mapper
