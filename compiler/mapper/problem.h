#pragma once

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/graph.h"
#include "compiler/mapper/mapper.h"

// What comes before and after any search, the built-in ones or an outside mapper's.
namespace synapse::mapper {

struct Problem {
  tilearray::Program program;  ///< With its constants materialized.
  Graph graph;
  Bounds bounds;
};

/// Refuses where no II can work. Throws UserError where the program fails `tilearray::check`.
OrRefusal<Problem> pose_problem(tilearray::Program program, const Fabric& fabric);

/// The problem that a mapping solves. Its nodes stay as they are.
Problem problem_of(const Mapped& mapped, const arch::Architecture& arch);

/// The larger of the problem's bounds and of what the tiles that its program names impose.
OrRefusal<Limit> lowest_ii(const Problem& problem, const Fabric& fabric);

/// A load, count or store: it has a port and a context.
bool is_stream(const tilearray::Node& node);

/// `position` is among the node's operands, or `Route::kInitial`.
const tilearray::Operand& operand_at(const tilearray::Program& program, tilearray::NodeId id,
                                     int position);

/// Whether an edge brings a node one of its operands, routed or held.
bool is_operand(const Graph& graph, const Edge& edge);
/// Whether it brings a drain its first operand, which may arrive early and wait for free.
bool is_drained(const Problem& problem, const Edge& edge);

/// An operand's edge between nodes, where the graph has it between tasks:
/// time[consumer] + distance * II >= time[from] + latency + the value's travel.
struct Dependence {
  tilearray::NodeId from{};
  int distance = 0;
  int latency = 0;
};

Dependence dependence_of(const Problem& problem, const Edge& edge);

/// A solution by node, with a port and a context for each stream.
Mapping make_mapping(const Graph& graph, int ii, Solution solution);

}  // namespace synapse::mapper
