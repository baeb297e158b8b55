#pragma once

#include <set>

#include "arch/architecture.h"
#include "compiler/tilearray/lowering/graph.h"

// Rewrites of a lowered graph, in the order in which they run.
namespace synapse::loops {

/// Deletes the stores to those `private_tensors` that the graph never loads.
void drop_unread_stores(Graph& graph, const std::set<int>& private_tensors);

/// The loads that `carry_in_registers` will take from a register.
std::set<NodeId> carried_loads(const Graph& graph, int shared_loops);

/// Whether the operand is one of the nodes, or is computed from one.
bool depends_on(const Graph& graph, const Operand& operand, const std::set<NodeId>& nodes);

/// Operations that make up a row's expression become that one, where some tile has it and nothing
/// else needs their values. The description's own rows come first, and of those the longest.
void fuse_operations(Graph& graph, const arch::Architecture& arch, const std::set<NodeId>& carried);
/// The same for `mac` and `fmac` alone.
void fuse_multiply_adds(Graph& graph, const arch::Architecture& arch);

/// Takes from a register what the previous iteration stored. The load stays, to start the register
/// off, so a launch may still begin anywhere. Returns how many inner loops each such load spans.
std::map<NodeId, int> carry_in_registers(Graph& graph, int shared_loops);

/// For a loop that a launch always runs whole: the `carried` loads run in its first iteration only.
/// Their stores go, where the tensor is private and no launch reads it before another has set it.
void keep_in_registers(Graph& graph, const std::map<NodeId, int>& carried,
                       const std::set<int>& private_tensors);

/// Splits a multiply-add on a recurrence, where its two operations make the recurrence shorter.
void split_slow_sums(Graph& graph, const arch::Architecture& arch);

/// A packed scratchpad drops the high bits of a narrow integer, so no tile need cut them off.
void leave_wrapping_to_stores(Graph& graph);

/// Makes padding a true word wherever a predicated store would otherwise skip what it leads to.
void validate_padding(Graph& graph);

}  // namespace synapse::loops
