#include "compiler/mapper/exact.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/formula.h"
#include "compiler/mapper/occupancy.h"
#include "compiler/mapper/registers.h"

namespace synapse::mapper {
namespace {

using arch::TileId;

constexpr int kConflicts = 100'000;
constexpr int kAllocationTries = 20;
/// Edges, times tiles, times steps. Beyond it the solver decides nothing, and takes gigabytes.
constexpr std::int64_t kLargestProblem = 40'000;
constexpr Literal kFalse = Formula::kFalse;

/// The times that a task may take.
struct Window {
  int first = 0;
  int last = 0;
};

/// From each task's earliest time to its latest in a schedule a little longer than the shortest.
std::vector<Window> find_windows(const Graph& graph, const Fabric& fabric, int ii) {
  const std::vector<int> delays = least_delays(graph, fabric);
  std::vector<int> heads(graph.tasks.size());
  std::vector<int> tails(graph.tasks.size());
  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t id = 0; id < graph.edges.size(); ++id) {
      const Edge& edge = graph.edges[id];
      const int gap = delays[id] - edge.distance * ii;
      grew |= heads[edge.from] + gap > heads[edge.to] || tails[edge.to] + gap > tails[edge.from];
      heads[edge.to] = std::max(heads[edge.to], heads[edge.from] + gap);
      tails[edge.from] = std::max(tails[edge.from], tails[edge.to] + gap);
    }
  }
  const arch::Architecture& arch = fabric.arch();
  const int length = std::min(std::ranges::max(heads) + ii + (arch.columns() + arch.rows()) / 2,
                              latest_time(arch, ii));
  std::vector<Window> windows;
  for (std::size_t task = 0; task < graph.tasks.size(); ++task) {
    windows.push_back({heads[task], length - tails[task]});
  }
  return windows;
}

/// A mapping as a formula. A value's hops get variables only where some user could need them.
class Encoding {
 public:
  Encoding(const Graph& graph, const arch::Architecture& arch, int ii, std::vector<Window> windows)
      : graph_(graph),
        arch_(arch),
        ii_(ii),
        windows_(std::move(windows)),
        resources_(arch, ii),
        sources_(graph.task_of.size()) {
    for (const Edge& edge : graph.edges) {
      if (edge.routed()) sources_[edge.value] = &edge;
    }
    for (int group = 0; group < std::ssize(graph.groups); ++group) encode_group(group);
    for (int task = 0; task < std::ssize(graph.tasks); ++task) encode_task(task);
    for (const arch::Tile& tile : arch.tiles()) encode_tile(tile.id);
    for (const Edge& edge : graph.edges) encode_edge(edge);
    for (const auto& [resource, users] : users_) formula_.at_most(1, users);
  }

  /// The formula counts a file's ports but not its cells. Where those run out, it forbids that
  /// file's hops and tries again; a refutation after that proves nothing.
  ExactResult solve() {
    for (int tried = 0; tried < kAllocationTries; ++tried) {
      const Formula::Answer answer = formula_.solve(kConflicts >> std::min(tried, 4));
      if (answer != Formula::Answer::Satisfiable) {
        return {.refuted = answer == Formula::Answer::Unsatisfiable && tried == 0};
      }
      Solution solution = decode();
      std::vector<Literal> other_hops;
      for (HopPlace place : allocate_registers(graph_, arch_, ii_, solution.hops)) {
        const Hop& hop = solution.hops[place.edge][place.hop];
        const int value = graph_.edges[place.edge].value;
        other_hops.push_back(-write(value, hop.tile, hop.file, hop.start));
        other_hops.push_back(-read(value, hop.tile, hop.file, hop.end));
      }
      if (other_hops.empty()) return {.solution = std::move(solution)};
      formula_.require(other_hops);
    }
    return {};
  }

 private:
  enum class Fact : std::uint8_t { Tile, Time, Runs, Immediate, Arrives, Link, Write, Read };
  using Key = std::tuple<Fact, int, int, int, int>;

  Literal find(const Key& key) const {
    const auto found = literals_.find(key);
    return found == literals_.end() ? kFalse : found->second;
  }
  Literal declare(const Key& key) { return literals_[key] = formula_.variable(); }

  Literal on_tile(int group, TileId tile) const {
    return find({Fact::Tile, group, index(tile), 0, 0});
  }
  Literal at_time(int task, int time) const { return find({Fact::Time, task, 0, 0, time}); }
  Literal runs(int task, TileId tile, int time) const {
    return find({Fact::Runs, task, index(tile), 0, time});
  }

  void exactly_one(const std::vector<Literal>& choices) {
    formula_.require(choices);
    formula_.at_most(1, choices);
  }

  void encode_group(int id) {
    const Group& group = graph_.groups[id];
    std::vector<Literal> choices;
    for (const arch::Tile& tile : arch_.tiles()) {
      if (group.tile.value_or(tile.id) != tile.id || !group.can_run_on(tile)) continue;
      choices.push_back(declare({Fact::Tile, id, index(tile.id), 0, 0}));
    }
    exactly_one(choices);
  }

  void encode_task(int task) {
    std::vector<Literal> choices;
    for (int time = windows_[task].first; time <= windows_[task].last; ++time) {
      const Literal then = declare({Fact::Time, task, 0, 0, time});
      choices.push_back(then);
      for (const arch::Tile& tile : arch_.tiles()) {
        const Literal there = on_tile(graph_.tasks[task].group, tile.id);
        if (there == kFalse) continue;
        const Literal both = declare({Fact::Runs, task, index(tile.id), 0, time});
        formula_.require({-both, there});
        formula_.require({-both, then});
        formula_.require({-there, -then, both});
      }
    }
    exactly_one(choices);
  }

  void encode_tile(TileId tile) {
    const int streams = std::min(ii_, arch_.stream_contexts());
    limit_groups(tile, &Demand::operations, ii_);
    limit_groups(tile, &Demand::loads, arch::kLoadPorts * streams);
    limit_groups(tile, &Demand::stores, streams);
    limit_groups(tile, &Demand::stationary, 1);
    for (int slot = 0; slot < ii_; ++slot) encode_slot(tile, slot);
  }

  void limit_groups(TileId tile, int Demand::* kind, int limit) {
    std::vector<Literal> users;
    for (int group = 0; group < std::ssize(graph_.groups); ++group) {
      if (graph_.groups[group].demand.*kind == 0 || on_tile(group, tile) == kFalse) continue;
      users.push_back(on_tile(group, tile));
    }
    formula_.at_most(limit, users);
  }

  void encode_slot(TileId tile, int slot) {
    std::vector<Literal> operations, loads, stores, taps, immediates;
    for (int id = 0; id < std::ssize(graph_.tasks); ++id) {
      const Task& task = graph_.tasks[id];
      const Key immediate{Fact::Immediate, task.immediate, index(tile), 0, slot};
      for (int time = slot; time <= windows_[id].last; time += ii_) {
        const Literal here = runs(id, tile, time);
        if (here == kFalse) continue;
        if (task.demand.operations > 0) operations.push_back(here);
        if (task.demand.loads > 0) loads.push_back(here);
        if (task.demand.stores > 0) stores.push_back(here);
        if (task.demand.taps > 0) taps.push_back(here);
        if (task.immediate == 0) continue;
        if (find(immediate) == kFalse) immediates.push_back(declare(immediate));
        formula_.require({-here, find(immediate)});
      }
    }
    formula_.at_most(1, operations);
    formula_.at_most(arch::kLoadPorts, loads);
    formula_.at_most(1, stores);
    formula_.at_most(1, taps);
    formula_.at_most(1, immediates);
  }

  int wanted_at(const Edge& edge, int time) const { return time + edge.distance * ii_ - edge.lead; }

  void encode_edge(const Edge& edge) {
    for (int time = windows_[edge.to].first; time <= windows_[edge.to].last; ++time) {
      const int latest =
          std::min(windows_[edge.from].last, time + edge.distance * ii_ - edge.delay(0));
      std::vector<Literal> in_time{-at_time(edge.to, time)};
      for (int before = windows_[edge.from].first; before <= latest; ++before) {
        in_time.push_back(at_time(edge.from, before));
      }
      formula_.require(in_time);
      for (const arch::Tile& tile : arch_.tiles()) {
        const Literal here = runs(edge.to, tile.id, time);
        if (!edge.routed() || here == kFalse) continue;
        const int wanted = wanted_at(edge, time);
        formula_.require({-here, arrives(edge.value, tile.id, wanted),
                          edge.must_move ? kFalse : appears(edge.value, tile.id, wanted)});
      }
    }
  }

  int first_time(int value) const {
    return windows_[sources_[value]->from].first + sources_[value]->ready;
  }

  /// The value's producer puts it on this crossbar.
  Literal appears(int value, TileId tile, int time) const {
    return runs(sources_[value]->from, tile, time - sources_[value]->ready);
  }

  /// A variable that implies one of the causes, which are listed on first use; false with none.
  Literal implying(const Key& key, std::optional<Use> use, const auto& list_causes) {
    if (const auto known = literals_.find(key); known != literals_.end()) return known->second;
    if (std::get<4>(key) < first_time(std::get<1>(key))) return kFalse;
    std::vector<Literal> causes = list_causes();
    std::erase(causes, kFalse);
    if (causes.empty()) return literals_[key] = kFalse;
    const Literal literal = declare(key);
    causes.push_back(-literal);
    formula_.require(causes);
    if (use) users_[use->resource].push_back(literal);
    return literal;
  }

  /// A link or a register puts the value on this crossbar.
  Literal arrives(int value, TileId tile, int time) {
    return implying({Fact::Arrives, value, index(tile), 0, time}, {}, [&] {
      std::vector<Literal> ways;
      for (arch::LinkId link : arch_.tile(tile).inputs) {
        ways.push_back(send(value, link, time - arch_.link(link).latency));
      }
      for (int file = 0; file < arch_.tile(tile).register_files; ++file) {
        ways.push_back(read(value, tile, file, time));
      }
      return ways;
    });
  }

  std::vector<Literal> present(int value, TileId tile, int time) {
    return {appears(value, tile, time), arrives(value, tile, time)};
  }

  Literal send(int value, arch::LinkId link, int time) {
    return implying({Fact::Link, value, index(link), 0, time}, resources_.link(link, time),
                    [&] { return present(value, arch_.link(link).from, time); });
  }

  Literal write(int value, TileId tile, int file, int time) {
    return implying({Fact::Write, value, index(tile), file, time},
                    resources_.write(tile, file, time), [&] { return present(value, tile, time); });
  }

  Literal read(int value, TileId tile, int file, int time) {
    return implying({Fact::Read, value, index(tile), file, time}, resources_.read(tile, file, time),
                    [&] {
                      std::vector<Literal> writes;
                      for (int age = 1; age <= arch_.tile(tile).file_depth * ii_; ++age) {
                        writes.push_back(write(value, tile, file, time - age));
                      }
                      return writes;
                    });
  }

  Solution decode() {
    Solution solution;
    for (int group = 0; group < std::ssize(graph_.groups); ++group) {
      solution.tiles.push_back(std::ranges::find_if(arch_.tiles(), [&](const arch::Tile& tile) {
                                 return formula_.holds(on_tile(group, tile.id));
                               })->id);
    }
    for (int task = 0; task < std::ssize(graph_.tasks); ++task) {
      int time = windows_[task].first;
      while (!formula_.holds(at_time(task, time))) ++time;
      solution.times.push_back(time);
    }
    for (const Edge& edge : graph_.edges) solution.hops.push_back(trace(edge, solution));
    return solution;
  }

  /// Follows a value back from its user to its producer.
  std::vector<Hop> trace(const Edge& edge, const Solution& solution) {
    std::vector<Hop> hops;
    TileId tile = solution.tiles[graph_.target_group(edge)];
    int time = wanted_at(edge, solution.times[edge.to]);
    while (edge.routed() && !formula_.holds(appears(edge.value, tile, time))) {
      const Hop& hop = hops.emplace_back(last_hop(edge.value, tile, time));
      if (hop.kind == Hop::Kind::Link) tile = arch_.link(hop.link).from;
      time = hop.start;
    }
    std::ranges::reverse(hops);
    return hops;
  }

  Hop last_hop(int value, TileId tile, int time) {
    for (arch::LinkId link : arch_.tile(tile).inputs) {
      const int start = time - arch_.link(link).latency;
      if (formula_.holds(send(value, link, start)))
        return {.start = start, .end = time, .link = link};
    }
    Hop hop{.kind = Hop::Kind::Register, .start = time - 1, .end = time, .tile = tile};
    while (!formula_.holds(read(value, tile, hop.file, time))) ++hop.file;
    while (!formula_.holds(write(value, tile, hop.file, hop.start))) --hop.start;
    return hop;
  }

  const Graph& graph_;
  const arch::Architecture& arch_;
  int ii_;
  std::vector<Window> windows_;
  Occupancy resources_;               ///< Only numbers the resources.
  std::vector<const Edge*> sources_;  ///< By value: any of its edges.
  Formula formula_;
  std::map<Key, Literal> literals_;
  std::map<int, std::vector<Literal>> users_;  ///< By resource.
};

/// Moves the earliest time to 0, which turns the register files as a whole.
void start_at_zero(Solution& solution, const arch::Architecture& arch, int ii) {
  const int first = std::ranges::min(solution.times);
  for (int& time : solution.times) time -= first;
  for (std::vector<Hop>& hops : solution.hops) {
    for (Hop& hop : hops) {
      if (hop.kind == Hop::Kind::Register) {
        const int waves = hop.start / ii - (hop.start - first) / ii;
        hop.write_index = (hop.write_index + waves) % arch.tile(hop.tile).file_depth;
      }
      hop.start -= first;
      hop.end -= first;
    }
  }
}

}  // namespace

ExactResult search_exactly(const Graph& graph, const Fabric& fabric, int ii) {
  std::vector<Window> windows = find_windows(graph, fabric, ii);
  std::int64_t steps = 0;
  for (const Edge& edge : graph.edges) {
    const int span = windows[edge.to].last + edge.distance * ii - windows[edge.from].first;
    if (edge.routed()) steps += std::max(span, 0);
  }
  if (steps * std::ssize(fabric.arch().tiles()) > kLargestProblem) return {};
  ExactResult result = Encoding(graph, fabric.arch(), ii, std::move(windows)).solve();
  if (result.solution) start_at_zero(*result.solution, fabric.arch(), ii);
  return result;
}

}  // namespace synapse::mapper
