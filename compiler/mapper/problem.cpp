#include "compiler/mapper/problem.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

/// A slot's loads take the port that has fewer descriptors so far.
void assign_streams(const Graph& graph, Mapping& mapping) {
  std::multimap<std::pair<arch::TileId, int>, const Task*> streams;
  for (const Task& task : graph.tasks) {
    const Placement& placement = mapping.placements[index(task.node)];
    if (task.demand.loads + task.demand.stores == 0) continue;
    streams.emplace(std::pair(placement.tile, placement.time % mapping.ii), &task);
  }
  std::map<arch::TileId, std::array<int, arch::kStreamPorts>> contexts;
  std::map<std::pair<arch::TileId, int>, int> first_ports;
  for (const auto& [slot, task] : streams) {
    Placement& placement = mapping.placements[index(task->node)];
    auto& used = contexts[placement.tile];
    placement.port = arch::kStorePort;
    if (task->demand.loads > 0) {
      const auto [first, is_first] = first_ports.emplace(slot, used[1] < used[0]);
      placement.port = is_first ? first->second : 1 - first->second;
    }
    placement.context = used[placement.port]++;
  }
}

}  // namespace

OrRefusal<Problem> pose_problem(tilearray::Program program, const Fabric& fabric) {
  tilearray::check(program);
  materialize_constants(program);
  OrRefusal<Graph> graph = try_build_graph(program, fabric.arch());
  if (!graph) return pass_on(graph);
  if (const auto feasible = try_feasible(program, *graph, fabric); !feasible)
    return pass_on(feasible);
  const OrRefusal<Limit> recurrences = try_recurrence_limit(program, *graph);
  if (!recurrences) return pass_on(recurrences);
  const Limit resources = resource_limit(*graph, whole_array(fabric.arch()));
  Bounds bounds{resources.ii, recurrences->ii,
                recurrences->ii > resources.ii ? recurrences->cause : resources.cause,
                recurrences->recurrence};
  if (bounds.limit.empty()) bounds.limit = "one iteration a cycle";
  return Problem{std::move(program), *std::move(graph), std::move(bounds)};
}

Problem problem_of(const Mapped& mapped, const arch::Architecture& arch) {
  return {mapped.program, build_graph(mapped.program, arch), lower_bounds(mapped.program, arch)};
}

OrRefusal<Limit> lowest_ii(const Problem& problem, const Fabric& fabric) {
  const int bound = std::max(problem.bounds.res_mii, problem.bounds.rec_mii);
  OrRefusal<Limit> limit = try_placement_limit(problem.program, problem.graph, fabric);
  if (limit && limit->ii <= bound) return Limit{bound, problem.bounds.limit};
  return limit;
}

bool is_stream(const tilearray::Node& node) {
  using Kind = tilearray::Node::Kind;
  return node.kind == Kind::Load || node.kind == Kind::Count || node.kind == Kind::Store;
}

const tilearray::Operand& operand_at(const tilearray::Program& program, tilearray::NodeId id,
                                     int position) {
  const tilearray::Node& node = program.node(id);
  return position == Route::kInitial ? node.initial : node.operands[position];
}

bool is_operand(const Graph& graph, const Edge& edge) {
  const Task& source = graph.tasks[edge.from];
  return edge.routed() || (source.captures && source.demand.stationary > 0);
}

bool is_drained(const Problem& problem, const Edge& edge) {
  return edge.routed() && problem.graph.tasks[edge.to].captures &&
         problem.program.node(edge.consumer).kind == tilearray::Node::Kind::Drain;
}

Dependence dependence_of(const Problem& problem, const Edge& edge) {
  Dependence dependence{operand_at(problem.program, edge.consumer, edge.operand).node,
                        edge.distance, edge.ready + edge.lead};
  if (is_drained(problem, edge)) {
    const Edge& swap = problem.graph.edges[problem.graph.tasks[edge.to].out.front()];
    dependence.distance += swap.distance;
    dependence.latency += swap.delay(0);
  }
  return dependence;
}

Mapping make_mapping(const Graph& graph, int ii, Solution solution) {
  Mapping mapping{.ii = ii};
  for (int task : graph.task_of) {
    mapping.placements.push_back({solution.tiles[graph.tasks[task].group], solution.times[task]});
  }
  assign_streams(graph, mapping);
  for (const Task& task : graph.tasks) {
    if (task.demand.taps > 0) mapping.min_period = std::max(mapping.min_period, task.position + 1);
  }
  for (std::size_t id = 0; id < graph.edges.size(); ++id) {
    const Edge& edge = graph.edges[id];
    if (is_operand(graph, edge)) {
      mapping.routes.push_back({edge.consumer, edge.operand, std::move(solution.hops[id])});
    }
    if (!graph.tasks[edge.from].captures) continue;
    const int position = -edge.distance;
    const int swap = solution.times[edge.to] - edge.lead;
    const int waves = divide_up(swap - solution.times[edge.from], ii);
    mapping.min_period = std::max({mapping.min_period, waves - position, position + 1});
  }
  return mapping;
}

}  // namespace synapse::mapper
