#include "compiler/mapper/heuristic.h"

#include <algorithm>
#include <functional>

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/placer.h"
#include "compiler/mapper/recurrence.h"
#include "compiler/mapper/router.h"

namespace synapse::mapper {
namespace {

constexpr int kEfforts[] = {1, 1, 2, 2, 4, 4, 8, 8};
constexpr int kEdgesToRouteWhenPlaced = 1000;
constexpr int kSmallestCorner = 4;
constexpr std::size_t kLargeRecurrence = 24;

bool is_pinned(const Group& group) { return group.tile.has_value(); }
bool names_a_tile(const Graph& graph) { return std::ranges::any_of(graph.groups, is_pinned); }

/// The tiles within `side` of the south-west corner, where the memory tiles are closest together.
/// A tile that cannot send, as inside a ring, is left out unless it can store what it computes.
Region corner(const arch::Architecture& arch, int side) {
  Region region = whole_array(arch);
  std::erase_if(region, [&](const arch::Tile* tile) {
    return std::max(tile->at.x, tile->at.y) >= side ||
           (tile->outputs.empty() && !tile->has_memory());
  });
  return region;
}

/// Corners of 4x4, 8x8 and so on that are large enough, up to one with room to spare. A larger
/// array thus repeats the attempts that a smaller one makes, and does no worse.
std::vector<Region> regions_to_try(const Graph& graph, const arch::Architecture& arch, int ii) {
  if (names_a_tile(graph)) return {whole_array(arch)};
  std::vector<Region> regions;
  for (int side = kSmallestCorner; side < std::max(arch.columns(), arch.rows()); side *= 2) {
    Region region = corner(arch, side);
    const auto has_tile = [&](const Group& group) {
      return std::ranges::any_of(region, [&](auto* tile) { return group.can_run_on(*tile); });
    };
    if (resource_limit(graph, region).ii > ii || !std::ranges::all_of(graph.groups, has_tile)) {
      continue;
    }
    regions.push_back(std::move(region));
    if (regions.size() == 3) return regions;
  }
  Region all = corner(arch, std::max(arch.columns(), arch.rows()));
  regions.push_back(all.empty() ? whole_array(arch) : std::move(all));
  return regions;
}

std::optional<Solution> route_as_placed(const Graph& graph, const Fabric& fabric, int ii,
                                        std::uint64_t seed, Budget& budget) {
  std::vector<arch::TileId> tiles;
  for (const Group& group : graph.groups) tiles.push_back(*group.tile);
  Random random(seed);
  const int attempts = std::clamp<int>(kEdgesToRouteWhenPlaced / (graph.edges.size() + 1), 1, 16);
  for (int attempt = 0; attempt < attempts && !budget.spent(); ++attempt) {
    if (auto solution = schedule_and_route(graph, fabric, tiles, ii, attempt > 0, random, budget))
      return solution;
  }
  return std::nullopt;
}

/// The attempts in one region. They stop early where the layouts are far from working.
class Attempts {
 public:
  Attempts(Region region, std::uint64_t seed) : region_(std::move(region)), random_(seed) {}

  std::optional<Solution> next(const Graph& graph, const Fabric& fabric, int ii, int effort,
                               Budget& budget) {
    if (hopeless_ || budget.spent()) return std::nullopt;
    auto layout = place(graph, fabric, region_, ii_to_place_at(graph, ii), effort, random_);
    // The router rarely clears more congestion than the annealer could, unless tiles were given.
    const int edges = static_cast<int>(graph.edges.size());
    const int detours = 2 + edges / (names_a_tile(graph) ? 4 : 64);
    hopeless_ = !layout || (effort > 1 && layout->violations + layout->congestion > 2 * detours);
    if (!layout || layout->violations > 0 || layout->congestion > detours) return std::nullopt;
    return schedule_and_route(graph, fabric, std::move(layout->tiles), ii, effort > 1, random_,
                              budget);
  }

 private:
  /// The placer does not see the operations of a large recurrence wait for each other's slots, so
  /// it is told of fewer slots than there are.
  int ii_to_place_at(const Graph& graph, int ii) const {
    const auto is_large = [](const Recurrence& cycle) {
      return cycle.tasks.size() > kLargeRecurrence;
    };
    if (std::ranges::none_of(graph.recurrences, is_large)) return ii;
    int least = resource_limit(graph, region_).ii;
    std::vector<int> delays;
    for (const Edge& edge : graph.edges) delays.push_back(edge.delay(0));
    CycleCheck check(graph);
    for (const Recurrence& recurrence : graph.recurrences) {
      while (least < ii && check.excess(recurrence, delays, least) > 0) ++least;
    }
    return std::min(ii, least + (ii - least) / 3);
  }

  Region region_;
  Random random_;
  bool hopeless_ = false;
};

}  // namespace

std::optional<Solution> search_heuristically(const Graph& graph, const Fabric& fabric, int ii,
                                             std::uint64_t seed, Budget& budget) {
  if (std::ranges::all_of(graph.groups, is_pinned))
    return route_as_placed(graph, fabric, ii, seed, budget);
  std::vector<Attempts> regions;
  for (Region& region : regions_to_try(graph, fabric.arch(), ii)) {
    regions.emplace_back(std::move(region), seed);
  }
  const auto movable = std::ranges::count_if(graph.groups, std::not_fn(is_pinned));
  for (int effort : kEfforts) {
    if (effort > 1 && effort * movable > budget.most_effort) break;
    for (Attempts& attempts : regions) {
      if (auto solution = attempts.next(graph, fabric, ii, effort, budget)) return solution;
    }
  }
  return std::nullopt;
}

}  // namespace synapse::mapper
