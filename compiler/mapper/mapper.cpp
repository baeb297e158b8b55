#include "compiler/mapper/mapper.h"

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <utility>

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/exact.h"
#include "compiler/mapper/heuristic.h"
#include "compiler/mapper/reuse.h"
#include "compiler/mapper/verifier.h"
#include "compiler/tilearray/check.h"
#include "support/error.h"

namespace synapse::mapper {
namespace {

using tilearray::Program;

/// The deepest control memory that a refusal looks at.
constexpr int kMostWordsToSuggest = 256;
constexpr int kMostUndecided = 2;
constexpr std::int64_t kHopsAtOneIi = 12'000'000;
constexpr std::int64_t kHopsForEachEdge = 1000;
constexpr const char* kRoutes = "the routes between its operations";

struct Found {
  int ii = 0;
  Solution solution;
};

Graph prepare(Program& program, const Fabric& fabric) {
  tilearray::check(program);
  materialize_constants(program);
  Graph graph = build_graph(program, fabric.arch());
  check_feasible(program, graph, fabric);
  return graph;
}

Bounds bounds_of(const Program& program, const Graph& graph, const arch::Architecture& arch) {
  const Limit resources = resource_limit(graph, whole_array(arch));
  const Limit recurrences = recurrence_limit(program, graph);
  Bounds bounds{resources.ii, recurrences.ii,
                recurrences.ii > resources.ii ? recurrences.cause : resources.cause};
  if (bounds.limit.empty()) bounds.limit = "one iteration a cycle";
  return bounds;
}

/// Far above the bound, more slots rarely help.
int highest_useful_ii(int bound) { return 2 * bound + 16; }

/// Tries the first few values of II one by one, and then takes growing steps. An II that uses up
/// its budget is far from working, so the next is halfway to the last, and the one after the last.
std::optional<Found> search(const Graph& graph, const Fabric& fabric, int first, int last,
                            std::uint64_t seed) {
  last = std::min(last, highest_useful_ii(first));
  bool has_jumped = false;
  for (int ii = first; ii <= last;) {
    Budget budget{kHopsAtOneIi + kHopsForEachEdge * std::ssize(graph.edges)};
    if (auto solution = search_heuristically(graph, fabric, ii, seed, budget)) {
      return Found{ii, std::move(*solution)};
    }
    int next = ii + 1 + (ii - first) / 4;
    if (budget.spent())
      next = std::exchange(has_jumped, true) ? last : std::max(next, (ii + last) / 2);
    ii = std::min(next, last) + (ii == last ? 1 : 0);
  }
  return std::nullopt;
}

/// Looks below the II that was found. Returns whether every II below the final one is refuted.
bool improve_exactly(const Graph& graph, const Fabric& fabric, int first, int last,
                     std::optional<Found>& found) {
  int undecided = 0;
  for (int ii = first; ii <= (found ? found->ii - 1 : last) && undecided < kMostUndecided; ++ii) {
    ExactResult result = search_exactly(graph, fabric, ii);
    if (result.solution) found = {ii, std::move(*result.solution)};
    undecided += !result.solution && !result.refuted;
  }
  return undecided == 0;
}

[[noreturn]] void refuse(const Program& program, const Graph& graph, const arch::Architecture& arch,
                         const Limit& limit, const MapOptions& options) {
  const int words = arch.control_words();
  if (options.max_ii > 0 && options.max_ii < words) {
    throw UserError("found no mapping of '{}' with an II of at most {}", program.name,
                    options.max_ii);
  }
  const std::string cause = limit.ii > words ? limit.cause : kRoutes;
  if (std::max(limit.ii, words + 1) > kMostWordsToSuggest) {
    throw UserError("'{}' is too large for the array, because of {}; use more tiles, or split it",
                    program.name, cause);
  }
  arch::Description description = arch.description();
  description.control_words = kMostWordsToSuggest;
  const arch::Architecture deeper(std::move(description));
  if (const auto found =
          search(graph, Fabric(deeper), std::max(limit.ii, words + 1),
                 std::min(kMostWordsToSuggest, highest_useful_ii(limit.ii)), options.seed)) {
    throw UserError(
        "'{}' needs {} control words, because of {}, but ctrl_mem_items is {}; raise it to {}",
        program.name, found->ii, cause, words, found->ii);
  }
  throw UserError(
      "found no mapping of '{}': its values do not fit in the links and registers; "
      "raise num_registers, or use more tiles or a topology with more links",
      program.name);
}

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

Mapping make_mapping(const Graph& graph, Found found) {
  Solution& solution = found.solution;
  Mapping mapping{.ii = found.ii};
  for (int task : graph.task_of) {
    mapping.placements.push_back({solution.tiles[graph.tasks[task].group], solution.times[task]});
  }
  assign_streams(graph, mapping);
  for (std::size_t id = 0; id < graph.edges.size(); ++id) {
    const Edge& edge = graph.edges[id];
    const Task& source = graph.tasks[edge.from];
    const bool is_held = source.captures && source.demand.stationary > 0;
    if (edge.routed() || is_held) {
      mapping.routes.push_back({edge.consumer, edge.operand, std::move(solution.hops[id])});
    }
    if (!source.captures) continue;
    const int position = -edge.distance;
    const int waves = divide_up(solution.times[edge.to] - solution.times[edge.from], found.ii);
    mapping.min_period = std::max({mapping.min_period, waves - position, position + 1});
  }
  return mapping;
}

Mapped map_afresh(Program program, const arch::Architecture& arch, const MapOptions& options) {
  const Fabric fabric(arch);
  const Graph graph = prepare(program, fabric);
  const Bounds bounds = bounds_of(program, graph, arch);
  Limit limit = placement_limit(program, graph, fabric);
  if (limit.ii <= std::max(bounds.res_mii, bounds.rec_mii)) {
    limit = {std::max(bounds.res_mii, bounds.rec_mii), bounds.limit};
  }
  const int last = std::min(options.max_ii > 0 ? options.max_ii : INT_MAX, arch.control_words());

  std::optional<Found> found = search(graph, fabric, limit.ii, last, options.seed);
  const bool refuted = options.exact && improve_exactly(graph, fabric, limit.ii, last, found);
  if (!found) refuse(program, graph, arch, limit, options);

  Mapped mapped{std::move(program), make_mapping(graph, std::move(*found))};
  Mapping& mapping = mapped.mapping;
  mapping.optimal = refuted || mapping.ii == limit.ii;
  mapping.bounds = bounds;
  mapping.bounds.limit = mapping.ii == limit.ii ? limit.cause : kRoutes;
  if (options.exact && mapping.ii > limit.ii) {
    mapping.bounds.limit +=
        refuted ? "; the exact mode refuted a smaller II" : "; the exact mode could not decide";
  }
  if (const auto violation = find_violation(mapped, arch)) {
    throw InternalError("the mapping of '{}' is wrong: {}", mapped.program.name, *violation);
  }
  return mapped;
}

}  // namespace

Bounds lower_bounds(const Program& program, const arch::Architecture& arch) {
  Program prepared = program;
  const Graph graph = prepare(prepared, Fabric(arch));
  return bounds_of(prepared, graph, arch);
}

Mapped map(Program program, const arch::Architecture& arch, const MapOptions& options) {
  return MappingCache::find_or(map_afresh, std::move(program), arch, options);
}

}  // namespace synapse::mapper
