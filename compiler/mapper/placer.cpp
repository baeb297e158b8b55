#include "compiler/mapper/placer.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/mapper/occupancy.h"

namespace synapse::mapper {
namespace {

using arch::TileId;

constexpr int kTravelCost = 1;
constexpr int kLinkCost = 2;
constexpr int kCongestionCost = 18;
constexpr int kViolationCost = 36;
constexpr int kFar = 1 << 13;  ///< The travel of a value that cannot arrive.
constexpr int kTies = 16;      ///< Equally good links are told apart by a random number below this.
constexpr int kMovesForEachGroup = 120;
constexpr double kFirstTemperature = 10;
constexpr double kLastTemperature = 1.5;

/// Tiles for the groups, with a shortest path for each value, and what all that costs.
class Floorplan {
 public:
  Floorplan(const Graph& graph, const Fabric& fabric, int ii, std::vector<TileId> tiles,
            Random& random)
      : graph_(graph),
        fabric_(fabric),
        ii_(ii),
        random_(random),
        contexts_(fabric.arch().stream_contexts()),
        layout_{.tiles = std::move(tiles)},
        demands_(fabric.arch().tile_id_count()),
        immediates_(fabric.arch().tile_id_count()),
        immediate_of_(graph.groups.size()),
        links_(fabric.arch().links().size()),
        edges_of_(graph.groups.size()),
        paths_(graph.edges.size()),
        delays_(graph.edges.size()),
        excesses_(graph.recurrences.size()),
        cycles_(graph) {
    for (const Task& task : graph.tasks) {
      if (task.immediate != 0) immediate_of_[task.group] = task.immediate;
    }
    for (int group = 0; group < std::ssize(graph.groups); ++group) load(group, 1);
    for (int id = 0; id < std::ssize(graph.edges); ++id) {
      const Edge& edge = graph.edges[id];
      delays_[id] = edge.delay(0);
      if (!edge.routed() || graph.source_group(edge) == graph.target_group(edge)) continue;
      edges_of_[graph.source_group(edge)].push_back(id);
      edges_of_[graph.target_group(edge)].push_back(id);
      route(id);
    }
    for (int id = 0; id < std::ssize(graph.recurrences); ++id) set_excess(id, measure(id));
  }

  const Layout& layout() const { return layout_; }
  TileId tile(int group) const { return layout_.tiles[group]; }
  const std::vector<int>& edges_of(int group) const { return edges_of_[group]; }
  int cost() const {
    return wiring_ + kCongestionCost * layout_.congestion + kViolationCost * layout_.violations;
  }

  bool has_room(TileId tile, int group) const {
    Demand demand = demands_[index(tile)];
    demand.add(graph_.groups[group].demand);
    const Claims& immediates = immediates_[index(tile)];
    return demand.excess(ii_, contexts_) == 0 &&
           (immediate_of_[group] == 0 || immediates.size() < ii_ ||
            immediates.contains(immediate_of_[group], 0));
  }

  /// A quick guess at how much a move would add to the cost, on the low side.
  int guess_rise(int group, TileId target, int other) const {
    const auto after = [&](int end) {
      return end == group ? target : end == other ? tile(group) : tile(end);
    };
    int rise = 0;
    for (int moved : {group, other}) {
      if (moved < 0) continue;
      for (int id : edges_of_[moved]) {
        const Edge& edge = graph_.edges[id];
        const int travel =
            fabric_.distance(after(graph_.source_group(edge)), after(graph_.target_group(edge)));
        rise += (kTravelCost + kLinkCost / 2) * (std::min(travel, kFar) - paths_[id].travel);
        for (arch::LinkId link : paths_[id].links) {
          if (links_[index(link)].size() > ii_) rise -= kCongestionCost;
        }
      }
    }
    if (other < 0 && target != tile(group) && !has_room(target, group)) rise += kViolationCost;
    return layout_.violations > 0 ? rise - kViolationCost : rise;
  }

  /// Exchanges the tiles of two groups, or moves one if `other` is negative.
  void move(int group, TileId target, int other) {
    moved_ = {{group, tile(group)}};
    if (other >= 0) moved_.emplace_back(other, target);
    changed_ = edges_of_[group];
    if (other >= 0) {
      for (int edge : edges_of_[other]) add_once(changed_, edge);
      put(other, tile(group));
    }
    put(group, target);
    if (old_paths_.size() < changed_.size()) old_paths_.resize(changed_.size());
    for (std::size_t i = 0; i < changed_.size(); ++i) {
      claim(changed_[i], -1);
      std::swap(old_paths_[i], paths_[changed_[i]]);
    }
    recurrences_.clear();
    for (int id : changed_) {
      route(id);
      const Edge& edge = graph_.edges[id];
      if (graph_.on_cycle(edge)) add_once(recurrences_, graph_.tasks[edge.to].recurrence);
    }
    old_excesses_.clear();
    for (int id : recurrences_) {
      old_excesses_.push_back(excesses_[id]);
      set_excess(id, measure(id));
    }
  }

  void undo() {
    for (const auto& [group, before] : moved_) put(group, before);
    for (std::size_t i = 0; i < changed_.size(); ++i) {
      claim(changed_[i], -1);
      std::swap(old_paths_[i], paths_[changed_[i]]);
      claim(changed_[i], 1);
    }
    for (std::size_t i = 0; i < recurrences_.size(); ++i) {
      set_excess(recurrences_[i], old_excesses_[i]);
    }
  }

 private:
  struct Path {
    std::vector<arch::LinkId> links;
    int travel = 0;
    bool broken = false;  ///< No links lead from the one tile to the other.
  };

  static void add_once(std::vector<int>& items, int item) {
    if (std::ranges::find(items, item) == items.end()) items.push_back(item);
  }

  void load(int group, int by) {
    Demand& demand = demands_[index(tile(group))];
    layout_.violations -= demand.excess(ii_, contexts_);
    demand.add(graph_.groups[group].demand, by);
    layout_.violations += demand.excess(ii_, contexts_);
    if (immediate_of_[group] == 0) return;
    // A unit and a store that run in one slot share its one immediate.
    Claims& immediates = immediates_[index(tile(group))];
    layout_.violations -= std::max(immediates.size(), ii_);
    immediates.change(immediate_of_[group], 0, by);
    layout_.violations += std::max(immediates.size(), ii_);
  }

  void put(int group, TileId target) {
    load(group, -1);
    layout_.tiles[group] = target;
    load(group, 1);
  }

  void claim(int edge, int by) {
    const Path& path = paths_[edge];
    for (arch::LinkId link : path.links) {
      Claims& claims = links_[index(link)];
      const int before = claims.size();
      claims.change(graph_.edges[edge].value, 0, by);
      wiring_ += kLinkCost * (claims.size() - before);
      layout_.congestion += std::max(claims.size(), ii_) - std::max(before, ii_);
    }
    wiring_ += by * kTravelCost * path.travel;
    layout_.violations += by * path.broken;
    delays_[edge] = graph_.edges[edge].delay(path.travel);
  }

  /// Of the links that bring a value closer, one that carries it already, or else the emptiest.
  arch::LinkId next_link(TileId at, const std::vector<int>& distances, int value) {
    arch::LinkId best{};
    int lightest = std::numeric_limits<int>::max();
    for (arch::LinkId id : fabric_.arch().tile(at).outputs) {
      const arch::Link& link = fabric_.arch().link(id);
      if (link.latency + distances[index(link.to)] != distances[index(at)]) continue;
      const Claims& claims = links_[index(id)];
      const int weight =
          kTies * (claims.contains(value, 0) ? -1 : claims.size()) + random_.below(kTies);
      if (weight < lightest) std::tie(best, lightest) = std::pair(id, weight);
    }
    return best;
  }

  void route(int id) {
    const Edge& edge = graph_.edges[id];
    TileId at = tile(graph_.source_group(edge));
    const TileId to = tile(graph_.target_group(edge));
    Path& path = paths_[id];
    path.links.clear();
    path.travel = fabric_.distance(at, to);
    path.broken = path.travel >= Fabric::kUnreachable;
    if (path.broken) path.travel = kFar;
    while (at != to && !path.broken) {
      path.links.push_back(path.travel == 1 ? *fabric_.direct_link(at, to)
                                            : next_link(at, fabric_.distances_to(to), edge.value));
      at = fabric_.arch().link(path.links.back()).to;
    }
    claim(id, 1);
  }

  int measure(int recurrence) {
    return cycles_.excess(graph_.recurrences[recurrence], delays_, ii_);
  }

  void set_excess(int recurrence, int excess) {
    layout_.violations += excess - excesses_[recurrence];
    excesses_[recurrence] = excess;
  }

  const Graph& graph_;
  const Fabric& fabric_;
  int ii_;
  Random& random_;
  int contexts_;
  Layout layout_;
  int wiring_ = 0;
  std::vector<Demand> demands_;             ///< By tile id.
  std::vector<Claims> immediates_;          ///< By tile id.
  std::vector<int> immediate_of_;           ///< By group; 0 is none.
  std::vector<Claims> links_;               ///< By link.
  std::vector<std::vector<int>> edges_of_;  ///< By group: the values to and from other groups.
  std::vector<Path> paths_;                 ///< By edge.
  std::vector<int> delays_;                 ///< By edge.
  std::vector<int> excesses_;               ///< By recurrence.
  CycleCheck cycles_;

  // The last move, for `undo`.
  std::vector<std::pair<int, TileId>> moved_;
  std::vector<int> changed_;
  std::vector<Path> old_paths_;
  std::vector<int> recurrences_;
  std::vector<int> old_excesses_;
};

class Annealer {
 public:
  Annealer(const Graph& graph, const Fabric& fabric, const Region& region, int ii, Random& random)
      : graph_(graph),
        fabric_(fabric),
        ii_(ii),
        random_(random),
        in_region_(fabric.arch().tile_id_count()),
        candidates_(graph.groups.size()),
        residents_(fabric.arch().tile_id_count()) {
    for (const arch::Tile* tile : region) in_region_[index(tile->id)] = true;
    for (int group = 0; group < std::ssize(graph.groups); ++group) {
      if (graph.groups[group].tile) continue;
      movable_.push_back(group);
      for (const arch::Tile* tile : region) {
        if (graph.groups[group].can_run_on(*tile)) candidates_[group].push_back(tile->id);
      }
    }
  }

  std::optional<Layout> run(int effort) {
    if (std::ranges::any_of(movable_, [&](int group) { return candidates_[group].empty(); })) {
      return std::nullopt;
    }
    Floorplan plan(graph_, fabric_, ii_, first_tiles(), random_);
    for (int group : movable_) residents_[index(plan.tile(group))].push_back(group);
    Layout best = plan.layout();
    auto best_rank = std::pair(best.violations, plan.cost());
    const int moves = kMovesForEachGroup * effort * static_cast<int>(movable_.size());
    const double cooling = std::pow(kLastTemperature / kFirstTemperature, 1.0 / std::max(moves, 1));
    double temperature = kFirstTemperature;
    for (int move = 0; move < moves; ++move) {
      try_move(plan, temperature *= cooling);
      const auto rank = std::pair(plan.layout().violations, plan.cost());
      if (rank < best_rank) std::tie(best, best_rank) = std::tie(plan.layout(), rank);
    }
    return best;
  }

 private:
  /// Each group takes the tile with room that is nearest to its neighbours so far.
  std::vector<TileId> first_tiles() const {
    std::vector<std::optional<TileId>> tiles;
    std::vector<Demand> demands(fabric_.arch().tile_id_count());
    for (const Group& group : graph_.groups) {
      tiles.push_back(group.tile);
      if (group.tile) demands[index(*group.tile)].add(group.demand);
    }
    std::vector<std::vector<int>> neighbours(graph_.groups.size());
    for (const Edge& edge : graph_.edges) {
      if (!edge.routed()) continue;
      neighbours[graph_.source_group(edge)].push_back(graph_.target_group(edge));
      neighbours[graph_.target_group(edge)].push_back(graph_.source_group(edge));
    }
    for (int group : movable_) {
      tiles[group] = std::ranges::min(candidates_[group], {}, [&](TileId tile) {
        Demand demand = demands[index(tile)];
        demand.add(graph_.groups[group].demand);
        const arch::Coord at = fabric_.arch().tile(tile).at;
        int travel = 0;
        for (int other : neighbours[group]) {
          if (!tiles[other]) continue;
          const arch::Coord there = fabric_.arch().tile(*tiles[other]).at;
          travel += std::abs(at.x - there.x) + std::abs(at.y - there.y);
        }
        return std::tuple(demand.excess(ii_, fabric_.arch().stream_contexts()), travel,
                          at.x + at.y);
      });
      demands[index(*tiles[group])].add(graph_.groups[group].demand);
    }
    std::vector<TileId> result;
    for (const auto& tile : tiles) result.push_back(*tile);
    return result;
  }

  bool allows(int group, TileId tile) const {
    return in_region_[index(tile)] && graph_.groups[group].can_run_on(fabric_.arch().tile(tile));
  }

  /// Mostly a tile near the group or one of its neighbours.
  TileId propose(const Floorplan& plan, int group) {
    for (int tries = random_.below(8); tries > 0; --tries) {
      TileId tile = plan.tile(group);
      if (!plan.edges_of(group).empty()) {
        const Edge& edge = graph_.edges[random_.pick(plan.edges_of(group))];
        tile = plan.tile(random_.below(2) ? graph_.source_group(edge) : graph_.target_group(edge));
      }
      for (int steps = random_.below(3); steps > 0; --steps) {
        const std::vector<arch::LinkId>& inputs = fabric_.arch().tile(tile).inputs;
        if (!inputs.empty()) tile = fabric_.arch().link(random_.pick(inputs)).from;
      }
      if (tile != plan.tile(group) && allows(group, tile)) return tile;
    }
    return random_.pick(candidates_[group]);
  }

  /// A group that competes with this one on the target, and could take its place; or -1.
  int find_rival(int group, TileId from, TileId target) {
    const std::vector<int>& residents = residents_[index(target)];
    const Demand& wanted = graph_.groups[group].demand;
    const int first = random_.below(residents.size());
    for (std::size_t i = 0; i < residents.size(); ++i) {
      const int other = residents[(first + i) % residents.size()];
      const Demand& demand = graph_.groups[other].demand;
      if (demand.operations == wanted.operations && demand.loads == wanted.loads &&
          demand.stores == wanted.stores && allows(other, from)) {
        return other;
      }
    }
    return -1;
  }

  void try_move(Floorplan& plan, double temperature) {
    const int group = random_.pick(movable_);
    const TileId from = plan.tile(group);
    // A group that stays draws its paths again.
    const bool stays = plan.layout().congestion > 0 && random_.below(16) == 0;
    const TileId target = stays ? from : propose(plan, group);
    const bool swaps = target != from && (!plan.has_room(target, group) || random_.below(8) == 0);
    const int other = swaps ? find_rival(group, from, target) : -1;
    const double allowed = -temperature * std::log(1 - random_.fraction());
    if (plan.guess_rise(group, target, other) > allowed) return;
    const int before = plan.cost();
    plan.move(group, target, other);
    if (plan.cost() - before > allowed) return plan.undo();
    relocate(group, from, target);
    if (other >= 0) relocate(other, target, from);
  }

  void relocate(int group, TileId from, TileId to) {
    std::erase(residents_[index(from)], group);
    residents_[index(to)].push_back(group);
  }

  const Graph& graph_;
  const Fabric& fabric_;
  int ii_;
  Random& random_;
  std::vector<bool> in_region_;  ///< By tile id.
  std::vector<int> movable_;
  std::vector<std::vector<TileId>> candidates_;  ///< By group.
  std::vector<std::vector<int>> residents_;      ///< By tile id: its movable groups.
};

}  // namespace

std::optional<Layout> place(const Graph& graph, const Fabric& fabric, const Region& region, int ii,
                            int effort, Random& random) {
  return Annealer(graph, fabric, region, ii, random).run(effort);
}

}  // namespace synapse::mapper
