#include "compiler/tilearray/lowering/rewrites.h"

#include <algorithm>

namespace synapse::loops {
namespace {

using arch::Opcode;
using Kind = Node::Kind;

std::vector<NodeId> live_of_kind(const Graph& graph, Kind kind) {
  std::vector<NodeId> ids = live_nodes(graph);
  std::erase_if(ids, [&](NodeId id) { return graph.node(id).kind != kind; });
  return ids;
}

/// Whether `store` writes, one iteration of the loop earlier, the element that `load` names.
bool stores_before(const Node& store, const Node& load, int loop) {
  const auto is_previous = [&](const Affine& written, const Affine& read) {
    return read == add_scaled(written, {-written.coefficient(loop)});
  };
  return store.kind == Kind::Store && store.stream.tensor == load.stream.tensor &&
         std::ranges::equal(store.stream.subscripts, load.stream.subscripts, is_previous);
}

/// Over how many inner loops each iteration but the first loads what the one before it stored.
int spanned_loops(const Graph& graph, NodeId load, NodeId store, int shared_loops) {
  const Loops& loops = graph.loops();
  const std::vector<Affine>& written = graph.node(store).stream.subscripts;
  const auto moves = [&](int loop) {
    return std::ranges::any_of(written, [&](const Affine& a) { return a.coefficient(loop) != 0; });
  };
  const int count = static_cast<int>(loops.size());
  const int inner = fastest_loop(loops);
  if ((!moves(inner) && store < load) || !stores_before(graph.node(store), graph.node(load), inner))
    return 0;
  int outer = inner;
  // A loop that may be empty still takes an iteration, which must not reach the register.
  while (!moves(inner) && outer > shared_loops && !moves(outer - 1) &&
         value_range(loops[outer].extent, loops).low >= 1) {
    --outer;
  }
  const isl::set loading = graph.accesses.at(load).cells.domain();
  const isl::set passes =
      isl::manage(isl_set_eliminate(loading.copy(), isl_dim_set, outer, count - outer));
  const isl::set storing = graph.accesses.at(store).cells.domain();
  return passes.intersect(graph.iterations).is_subset(storing) ? count - outer : 0;
}

/// The one store that writes what the load reads, if it is a plain one.
std::optional<NodeId> only_writer(const Graph& graph, NodeId load) {
  std::optional<NodeId> found;
  for (NodeId store : live_of_kind(graph, Kind::Store)) {
    if (graph.node(store).stream.tensor != graph.node(load).stream.tensor) continue;
    if (graph.accesses.at(store).cells.range().is_disjoint(graph.accesses.at(load).cells.range())) {
      continue;
    }
    if (found) return std::nullopt;
    found = store;
  }
  if (!found) return std::nullopt;
  const Node& store = graph.node(*found);
  const bool plain = store.update == Node::Update::Overwrite && !store.predicated &&
                     index_operand(store).kind == Operand::Kind::None &&
                     store.operands[0].kind == Operand::Kind::Value;
  return plain ? found : std::nullopt;
}

struct Carry {
  NodeId store{};
  int spanned = 0;
};

std::optional<Carry> find_carry(const Graph& graph, NodeId load, int shared_loops) {
  if (graph.accesses.at(load).padded || !graph.node(load).operands.empty()) return std::nullopt;
  const int inner = fastest_loop(graph.loops());
  const auto follows = [&](const auto& access) {
    return stores_before(graph.node(access.first), graph.node(load), inner);
  };
  if (inner < shared_loops || std::ranges::none_of(graph.accesses, follows)) return std::nullopt;
  const std::optional<NodeId> store = only_writer(graph, load);
  const int spanned = store ? spanned_loops(graph, load, *store, shared_loops) : 0;
  return spanned == 0 ? std::nullopt : std::optional(Carry{*store, spanned});
}

/// A node whose first operand is the load's only use. Only that operand can restart.
NodeId first_operand_user(Graph& graph, NodeId load) {
  const Operand value = tilearray::value_of(load);
  if (const std::vector<NodeId> all = users(graph, load); all.size() == 1) {
    Node& user = graph.builder.node(all[0]);
    if (user.kind == Kind::Compute && user.initial.kind == Operand::Kind::None) {
      if (user.operation().commutes && user.operands[1] == value) {
        std::swap(user.operands[0], user.operands[1]);
      }
      if (user.operands[0] == value) return all[0];
    }
  }
  const NodeId copy = graph.builder.compute(Opcode::Mov, {value}).node;
  replace_uses(graph, load, copy);
  return copy;
}

void collect_sources(const Graph& graph, const Operand& operand, std::set<NodeId>& sources) {
  if (operand.kind != Operand::Kind::Value || !sources.insert(operand.node).second) return;
  for (const Operand& next : graph.node(operand.node).operands) {
    collect_sources(graph, next, sources);
  }
}

}  // namespace

void drop_unread_stores(Graph& graph, const std::set<int>& private_tensors) {
  std::set<int> unread = private_tensors;
  for (NodeId load : live_of_kind(graph, Kind::Load)) unread.erase(graph.node(load).stream.tensor);
  const auto is_unread = [&](NodeId store) {
    return unread.contains(graph.node(store).stream.tensor) && !graph.node(store).exits;
  };
  const std::vector<NodeId> stores = live_of_kind(graph, Kind::Store);
  if (std::ranges::all_of(stores, is_unread)) return;  // A program cannot be empty.
  for (NodeId store : stores) {
    if (is_unread(store)) graph.accesses.erase(store);
  }
}

std::set<NodeId> carried_loads(const Graph& graph, int shared_loops) {
  std::set<NodeId> loads;
  for (NodeId load : live_of_kind(graph, Kind::Load)) {
    if (find_carry(graph, load, shared_loops)) loads.insert(load);
  }
  return loads;
}

bool depends_on(const Graph& graph, const Operand& operand, const std::set<NodeId>& nodes) {
  std::set<NodeId> sources;
  if (!nodes.empty()) collect_sources(graph, operand, sources);
  return std::ranges::any_of(nodes, [&](NodeId node) { return sources.contains(node); });
}

std::map<NodeId, int> carry_in_registers(Graph& graph, int shared_loops) {
  std::map<NodeId, int> carried;
  for (NodeId load : live_of_kind(graph, Kind::Load)) {
    const std::optional<Carry> carry = find_carry(graph, load, shared_loops);
    if (!carry) continue;
    const auto [store, spanned] = *carry;
    Node& user = graph.builder.node(first_operand_user(graph, load));
    user.initial = tilearray::value_of(load);
    user.restart_loops = spanned;
    user.operands[0] = tilearray::value_of(graph.node(store).operands[0].node, 1);
    carried[load] = spanned;
  }
  return carried;
}

void keep_in_registers(Graph& graph, const std::map<NodeId, int>& carried,
                       const std::set<int>& private_tensors) {
  std::set<int> unread;
  for (const auto& [load, spanned] : carried) {
    Node& node = graph.builder.node(load);
    node.stream.guards.push_back({loop_index(static_cast<int>(graph.loops().size()) - 1), 1});
    if (private_tensors.contains(node.stream.tensor)) unread.insert(node.stream.tensor);
  }
  for (NodeId load : live_of_kind(graph, Kind::Load)) {
    if (!carried.contains(load)) unread.erase(graph.node(load).stream.tensor);
  }
  for (NodeId store : live_of_kind(graph, Kind::Store)) {
    if (unread.contains(graph.node(store).stream.tensor) && !graph.node(store).exits)
      graph.accesses.erase(store);
  }
}

void split_slow_sums(Graph& graph, const arch::Architecture& arch) {
  for (NodeId id : live_of_kind(graph, Kind::Compute)) {
    const Opcode fused = graph.node(id).opcode;
    if (fused != Opcode::Mac && fused != Opcode::Fmac) continue;
    const Opcode add = fused == Opcode::Mac ? Opcode::Add : Opcode::Fadd;
    const Opcode multiply = fused == Opcode::Mac ? Opcode::Mul : Opcode::Fmul;
    const std::vector<Operand> operands = graph.node(id).operands;
    const auto is_carried = [&](const Operand& operand) {
      return depends_on(graph, operand, {id});
    };
    const bool spares_addend = arch.feedback_latency(add) < arch.feedback_latency(fused);
    const bool spares_factor =
        arch.latency(multiply) + arch.feedback_latency(add) < arch.latency(fused);
    if (!spares_addend && !spares_factor) continue;
    const bool carries_factor = is_carried(operands[1]) || is_carried(operands[2]);
    if (carries_factor ? !spares_factor : !spares_addend || !is_carried(operands[0])) continue;
    const Operand product = graph.builder.compute(multiply, {operands[1], operands[2]});
    Node& sum = graph.builder.node(id);
    graph.builder.node(product.node).origin = sum.origin;
    sum.opcode = add;
    sum.operands = {operands[0], product};
  }
}

void leave_wrapping_to_stores(Graph& graph) {
  for (NodeId store : live_of_kind(graph, Kind::Store)) {
    const ir::Type type = graph.builder.program().tensors[graph.node(store).stream.tensor].type;
    if (type != ir::Type::I8 && type != ir::Type::I16) continue;
    const auto shifted = [&](const Operand& value, Opcode shift) -> std::optional<Operand> {
      if (value.kind != Operand::Kind::Value || value.distance != 0) return std::nullopt;
      const Node& node = graph.node(value.node);
      const bool matches = node.opcode == shift && node.initial.kind == Operand::Kind::None &&
                           node.operands[1] == constant(32 - 8 * ir::byte_size(type));
      return matches ? std::optional(node.operands[0]) : std::nullopt;
    };
    const std::optional<Operand> raised = shifted(graph.node(store).operands[0], Opcode::Ashr);
    if (const auto whole = raised ? shifted(*raised, Opcode::Shl) : std::nullopt)
      graph.builder.node(store).operands[0] = *whole;
  }
}

void validate_padding(Graph& graph) {
  std::set<NodeId> sources;
  for (NodeId store : live_of_kind(graph, Kind::Store)) {
    if (graph.node(store).predicated)
      collect_sources(graph, graph.node(store).operands[0], sources);
  }
  for (const auto& [id, reach] : graph.accesses) {
    if (!reach.padded || !sources.contains(id)) continue;
    const Operand filled =
        graph.builder.compute(Opcode::Phi, {tilearray::value_of(id), constant(0)});
    replace_uses(graph, id, filled.node);
  }
}

}  // namespace synapse::loops
