#include "compiler/mapper/router.h"

#include <algorithm>

#include "compiler/mapper/occupancy.h"
#include "compiler/mapper/path_search.h"
#include "compiler/mapper/registers.h"
#include "compiler/mapper/scheduler.h"

namespace synapse::mapper {
namespace {

constexpr int kSchedules = 16;
constexpr int kRounds = 40;
constexpr int kRoundsWithoutGain = 10;
constexpr int kFirstPressure = 12;
constexpr int kLatePrice = 24;
constexpr int kGrace = 12;
/// With fixed times there is no other schedule or II to try, so the router persists.
constexpr int kAttemptsAtFixedTimes = 64;
constexpr std::int64_t kHopsAtFixedTimes = 100'000'000;

/// Vertices that the searches may expand. Large programs are systolic, and have few long edges.
int work_limit(int edges) { return 40'000 + 400 * std::min(edges, 250) + 20 * edges; }

class Router {
 public:
  Router(const Graph& graph, const Fabric& fabric, std::vector<arch::TileId> tiles, int ii,
         Random& random, Budget& budget)
      : graph_(graph),
        fabric_(fabric),
        ii_(ii),
        random_(random),
        budget_(budget),
        solution_{.tiles = std::move(tiles), .hops = std::vector<std::vector<Hop>>(edge_count())},
        occupancy_(fabric.arch(), ii),
        search_(fabric, occupancy_, ii) {
    std::vector<std::vector<int>> by_value(graph.task_of.size());
    for (int id = 0; id < edge_count(); ++id) {
      const Edge& edge = graph.edges[id];
      shortest_.push_back(edge.delay(edge.routed() ? fabric.distance(from(edge), to(edge)) : 0));
      if (edge.routed()) by_value[edge.value].push_back(id);
    }
    std::erase_if(by_value, [](const std::vector<int>& net) { return net.empty(); });
    nets_ = std::move(by_value);
    delays_ = shortest_;
  }

  std::optional<Solution> run(bool loose) {
    if (!shortest_.empty() && std::ranges::max(shortest_) > Fabric::kUnreachable / 2) return {};
    for (int id = 0; loose && id < edge_count(); ++id) {
      const Edge& edge = graph_.edges[id];
      if (edge.routed() && edge.from != edge.to && !graph_.on_cycle(edge)) {
        delays_[id] += random_.below(4) == 0;
      }
    }
    for (int schedules = 0; schedules < kSchedules; ++schedules) {
      auto times = schedule(graph_, solution_.tiles, delays_, ii_, random_);
      if (!times && schedules > 0 && cycles_may_wait_) {
        tighten_cycles();
        continue;
      }
      if (!times || std::ranges::max(*times) > latest_time(fabric_.arch(), ii_)) break;
      for (const std::vector<int>& net : nets_) rip_up(net);
      solution_.times = std::move(*times);
      const bool legal = negotiate();
      if (lengthen_late_edges()) continue;
      if (legal) return std::move(solution_);
      break;
    }
    return std::nullopt;
  }

  /// Returns the edges that are left with no way, or that overuse a resource.
  std::vector<int> run_at_times(const FixedRoutes& fixed, Solution& solution) {
    fixed_ = &fixed;
    solution_ = solution;
    for (int id = 0; id < edge_count(); ++id) claim(id, 1);
    std::vector<int> fewest;
    for (int attempt = 0; attempt < kAttemptsAtFixedTimes && !out_of_work(); ++attempt) {
      if (negotiate()) {
        solution = std::move(solution_);
        return {};
      }
      if (fewest.empty() || blocked_.size() < fewest.size()) fewest = blocked_;
      shuffle(nets_);
    }
    return fewest;
  }

 private:
  int edge_count() const { return static_cast<int>(graph_.edges.size()); }
  arch::TileId from(const Edge& edge) const { return solution_.tiles[graph_.source_group(edge)]; }
  arch::TileId to(const Edge& edge) const { return solution_.tiles[graph_.target_group(edge)]; }
  int start(const Edge& edge) const { return solution_.times[edge.from] + edge.ready; }
  int end(const Edge& edge) const {
    return solution_.times[edge.to] + edge.distance * ii_ - edge.lead;
  }
  bool is_given(int edge) const { return fixed_ != nullptr && fixed_->given[edge]; }
  int grace(int edge) const {
    if (fixed_ != nullptr) return fixed_->graces[edge];
    return graph_.on_cycle(graph_.edges[edge]) && !cycles_may_wait_ ? 0 : kGrace;
  }
  bool out_of_work() const {
    return budget_.spent() || (fixed_ == nullptr && search_.work() > work_limit(edge_count()));
  }

  void for_each_use(int edge, const auto& visit) const {
    for (const Hop& hop : solution_.hops[edge]) occupancy_.for_each_use(hop, visit);
  }

  void claim(int edge, int by) {
    for_each_use(edge,
                 [&](const Use& use) { occupancy_.change(use, graph_.edges[edge].value, by); });
  }

  void rip_up(const std::vector<int>& net) {
    for (int edge : net) {
      if (is_given(edge)) continue;
      claim(edge, -1);
      solution_.hops[edge].clear();
    }
  }

  /// Users that are served first lay the trunk from which the later ones branch.
  bool route(std::vector<int>& net) {
    rip_up(net);
    std::ranges::sort(net, {}, [&](int edge) { return std::pair(end(graph_.edges[edge]), edge); });
    for (int id : net) {
      if (is_given(id)) continue;
      const Edge& edge = graph_.edges[id];
      const bool on_cycle = graph_.on_cycle(edge);
      const std::int64_t weighed = search_.hops_weighed();
      auto hops = search_.find({.value = edge.value,
                                .from = from(edge),
                                .to = to(edge),
                                .start = start(edge),
                                .end = end(edge),
                                .grace = grace(id),
                                .late_price = on_cycle ? 8 * kLatePrice : kLatePrice});
      budget_.hops -= search_.hops_weighed() - weighed;
      if (!hops || blocked_.empty()) blocked_ = {id};
      if (!hops || out_of_work()) return false;
      solution_.hops[id] = std::move(*hops);
      claim(id, 1);
    }
    return true;
  }

  void note_blocked(int edge) {
    if (blocked_.empty() || blocked_.back() != edge) blocked_.push_back(edge);
  }

  /// Also makes what the net overuses dearer from now on.
  bool note_overuse(const std::vector<int>& net) {
    bool found = false;
    for (int edge : net) {
      for_each_use(edge, [&](const Use& use) {
        if (!occupancy_.is_overused(use)) return;
        occupancy_.remember_overuse(use);
        note_blocked(edge);
        found = true;
      });
    }
    return found;
  }

  /// The nets that must be routed again.
  std::vector<int> find_conflicts() {
    std::vector<int> conflicts;
    blocked_.clear();
    for (int net = 0; net < std::ssize(nets_); ++net) {
      if (note_overuse(nets_[net])) conflicts.push_back(net);
    }
    if (!conflicts.empty()) return conflicts;
    for (HopPlace place : allocate_registers(graph_, fabric_.arch(), ii_, solution_.hops)) {
      occupancy_.for_each_use(solution_.hops[place.edge][place.hop],
                              [&](const Use& use) { occupancy_.remember_overuse(use); });
      note_blocked(place.edge);
      const auto net = std::ranges::find_if(nets_, [&](const std::vector<int>& edges) {
        return graph_.edges[edges.front()].value == graph_.edges[place.edge].value;
      });
      conflicts.push_back(static_cast<int>(net - nets_.begin()));
    }
    return conflicts;
  }

  template <typename Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t left = items.size(); left > 1; --left) {
      std::swap(items[left - 1], items[random_.below(left)]);
    }
  }

  bool negotiate() {
    std::vector<int> pending(nets_.size());
    for (int net = 0; net < std::ssize(nets_); ++net) pending[net] = net;
    std::size_t fewest = nets_.size() + 1;
    int pressure = kFirstPressure;
    for (int round = 0, gained = 0; round < std::min(kRounds, gained + kRoundsWithoutGain);
         ++round) {
      occupancy_.set_pressure(pressure);
      for (int net : pending) {
        if (!route(nets_[net])) return false;
      }
      pending = find_conflicts();
      if (pending.empty()) return true;
      if (pending.size() < fewest) std::tie(fewest, gained) = std::pair(pending.size(), round);
      shuffle(pending);
      pressure = std::min(pressure * 3 / 2, 100 * kLatePrice);
    }
    return false;
  }

  bool lengthen_late_edges() {
    bool found = false;
    for (int id = 0; id < edge_count(); ++id) {
      const Edge& edge = graph_.edges[id];
      const std::vector<Hop>& hops = solution_.hops[id];
      if (hops.empty() || hops.back().end == end(edge)) continue;
      delays_[id] = edge.ready + edge.lead + hops.back().end - start(edge);
      found = true;
    }
    return found && !out_of_work();
  }

  /// The late routes made a recurrence too long, so from now on other routes must yield to its.
  void tighten_cycles() {
    cycles_may_wait_ = false;
    for (const Recurrence& recurrence : graph_.recurrences) {
      for (int edge : recurrence.edges) delays_[edge] = shortest_[edge];
    }
  }

  const Graph& graph_;
  const Fabric& fabric_;
  int ii_;
  Random& random_;
  Budget& budget_;
  Solution solution_;
  Occupancy occupancy_;
  PathSearch search_;
  std::vector<std::vector<int>> nets_;  ///< The edges of each value.
  std::vector<int> shortest_;           ///< By edge.
  std::vector<int> delays_;             ///< By edge.
  bool cycles_may_wait_ = true;
  const FixedRoutes* fixed_ = nullptr;
  std::vector<int> blocked_;  ///< The edges at fault in the last round.
};

}  // namespace

std::optional<Solution> schedule_and_route(const Graph& graph, const Fabric& fabric,
                                           std::vector<arch::TileId> tiles, int ii, bool loose,
                                           Random& random, Budget& budget) {
  return Router(graph, fabric, std::move(tiles), ii, random, budget).run(loose);
}

std::vector<int> route_at_times(const Graph& graph, const Fabric& fabric, int ii,
                                const FixedRoutes& fixed, Solution& solution) {
  Random random(0);
  Budget budget{kHopsAtFixedTimes};
  return Router(graph, fabric, solution.tiles, ii, random, budget).run_at_times(fixed, solution);
}

}  // namespace synapse::mapper
