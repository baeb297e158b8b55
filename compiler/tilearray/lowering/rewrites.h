#pragma once

#include <set>

#include "arch/architecture.h"
#include "compiler/tilearray/lowering/graph.h"

// Rewrites of a lowered graph, in the order in which they run.
namespace synapse::loops {

/// Deletes the stores to those `private_tensors` that the graph never loads.
void drop_unread_stores(Graph& graph, const std::set<int>& private_tensors);

/// A product with one user, an addition, becomes a multiply-add where some tile has one.
void fuse_multiply_adds(Graph& graph, const arch::Architecture& arch);

/// Takes from a register what the previous iteration stored. The load stays, to start the register
/// off, so a launch may still begin anywhere. Returns how many inner loops each such load spans.
std::map<NodeId, int> carry_in_registers(Graph& graph, int shared_loops);

/// Splits a multiply-add on a recurrence, where its two operations make the recurrence shorter.
void split_slow_sums(Graph& graph, const arch::Architecture& arch);

/// Makes padding a true word wherever a predicated store would otherwise skip what it leads to.
void validate_padding(Graph& graph);

}  // namespace synapse::loops
