#pragma once

#include <isl/cpp.h>

#include <map>
#include <set>
#include <vector>

#include "compiler/schedule/nests/affine.h"
#include "compiler/tilearray/builder.h"

// A program while it is being lowered. Nodes are only appended; `finish` drops the unused ones.
namespace synapse::loops {

using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;

/// What a load or store means in the source.
struct Reach {
  /// The elements, for the iterations in which it matters. A load also runs in the others.
  isl::map cells;
  bool padded = false;  ///< A load that gives an empty word in some iteration that uses it.
};

struct Graph {
  tilearray::Builder builder;  ///< Its tensors are the kernel's buffers.
  isl::set iterations;
  std::map<NodeId, Reach> accesses;  ///< In program order. A store that is not here is deleted.
  std::set<int> ragged;              ///< The loops that a launch may cut short at either end.

  const Loops& loops() const { return builder.program().loops; }
  const Node& node(NodeId id) const { return builder.program().node(id); }
};

inline Operand constant(std::int64_t value) {
  return tilearray::immediate(static_cast<std::int32_t>(value));
}

/// Folds constants, and reuses an equal node.
Operand compute(Graph& graph, arch::Opcode opcode, const std::vector<Operand>& operands);
Operand count(Graph& graph, const Affine& value, const std::vector<tilearray::Guard>& guards = {});
/// sum + factor * value, where `sum` may be absent.
Operand add_scaled(Graph& graph, const Operand& sum, const Operand& value, std::int64_t factor);

/// The index operand of a load or store; absent where the stream alone gives the address.
Operand index_operand(const Node& access);

/// The nodes that the stores need, each after its operands, with the accesses in program order.
std::vector<NodeId> live_nodes(const Graph& graph);
/// A live node for each operand that names `id`.
std::vector<NodeId> users(const Graph& graph, NodeId id);
/// Points the users of `from` to `to`, which is not live yet.
void replace_uses(Graph& graph, NodeId from, NodeId to);

/// The live nodes and their tensors, renumbered.
tilearray::Program finish(const Graph& graph);

}  // namespace synapse::loops
