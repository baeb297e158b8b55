#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "arch/architecture.h"
#include "compiler/mapper/mapping.h"
#include "compiler/tilearray/program.h"
#include "support/refusal.h"

// A program as the searches see it: what needs a tile, what needs a step, and what must come first.
namespace synapse::mapper {

/// What something takes of a tile in every iteration.
struct Demand {
  int operations = 0;
  int loads = 0;
  int stores = 0;
  int stationary = 0;
  int taps = 0;  ///< Slots of the shadow register and the tap, for drains that share a tile.

  void add(const Demand& other, int times = 1) {
    operations += times * other.operations;
    loads += times * other.loads;
    stores += times * other.stores;
    stationary += times * other.stationary;
    taps += times * other.taps;
  }
  /// By how much this is more than one tile can do.
  int excess(int ii, int contexts) const;
};

/// Nodes that must share a tile: one node, with its holds and the forward beside it.
struct Group {
  tilearray::NodeId node{};
  std::optional<arch::TileId> tile;
  arch::UnitSet units;
  bool indexed = false;
  Demand demand;
  int arrivals = 0;  ///< Values that must come over a link or from a register in one step.
  std::string_view operation;

  bool finds_units_on(const arch::Tile& candidate) const;
  bool can_run_on(const arch::Tile& candidate) const {
    return finds_units_on(candidate) &&
           std::ssize(candidate.inputs) + candidate.register_files >= arrivals;
  }
};

/// What happens on one tile in one step: a node with the forward beside it, or the capture of a
/// drain that has its tile to itself.
struct Task {
  tilearray::NodeId node{};
  int group = 0;
  Demand demand;
  int immediate = 0;  ///< Equal constants have equal numbers; 0 is none.
  /// It fills the shadow register, where a value waits for free.
  bool captures = false;
  int recurrence = -1;   ///< A position in `Graph::recurrences`, if it is on a cycle.
  std::vector<int> in;   ///< Edges.
  std::vector<int> out;  ///< Edges.
  int position = 0;      ///< Its node's place in the period.
};

/// time[to] + distance * II >= time[from] + ready + the value's travel + lead.
struct Edge {
  static constexpr int kNoValue = -1;

  int from = 0;
  int to = 0;
  int distance = 0;
  int ready = 0;
  int lead = 0;          ///< Steps before its time at which `to` reads; below 0 for a late operand.
  int value = kNoValue;  ///< The node whose value is routed along the edge.
  tilearray::NodeId consumer{};
  int operand = 0;
  bool must_move = false;  ///< The consumer cannot take the value straight from its source.

  bool routed() const { return value != kNoValue; }
  /// The fewest steps between the two tasks, when their tiles are `travel` apart.
  int delay(int travel) const {
    if (!routed()) return ready + lead;
    return ready + lead + (must_move && travel == 0 ? 1 : travel);
  }
};

/// Tasks that all depend on each other, in order, and the edges among them.
struct Recurrence {
  std::vector<int> tasks;
  std::vector<int> edges;  ///< Those within an iteration, by their `from`; then the carried ones.
  int carried = 0;         ///< How many edges have a distance.
};

struct Graph {
  std::vector<Group> groups;
  std::vector<Task> tasks;
  std::vector<Edge> edges;   ///< The last are the program's orderings.
  std::vector<int> task_of;  ///< By node.
  std::vector<Recurrence> recurrences;
  /// Every task after those it depends on. The tasks of a recurrence are together.
  std::vector<int> order;
  /// Some tile has several drains, as where it takes turns among several sums.
  bool interleaves = false;

  int source_group(const Edge& edge) const { return tasks[edge.from].group; }
  int target_group(const Edge& edge) const { return tasks[edge.to].group; }
  bool on_cycle(const Edge& edge) const {
    return tasks[edge.from].recurrence >= 0 &&
           tasks[edge.from].recurrence == tasks[edge.to].recurrence;
  }
};

/// What a search finds.
struct Solution {
  std::vector<arch::TileId> tiles;     ///< By group.
  std::vector<int> times;              ///< By task.
  std::vector<std::vector<Hop>> hops;  ///< By edge.
};

/// The latest time that the step history reaches, with a wave to spare for the encoder's shift.
inline int latest_time(const arch::Architecture& arch, int ii) {
  return (arch.stages() - 1) * ii - 1;
}

/// The steps from a node's time until its value is on its own tile's crossbar.
int steps_to_value(const tilearray::Node& node, const arch::Architecture& arch);

/// The steps from a node's time until it reads an operand, or with `Route::kInitial` that value.
int steps_to_operand(const tilearray::Node& node, int position, const arch::Architecture& arch);

/// Appends a `Mov` for each constant that does not fit in its user's control word.
void materialize_constants(tilearray::Program& program);

/// Takes a checked program with its constants materialized. Refuses an absent tile.
OrRefusal<Graph> try_build_graph(const tilearray::Program& program, const arch::Architecture& arch);
/// Throws the refusal as a UserError.
Graph build_graph(const tilearray::Program& program, const arch::Architecture& arch);

/// Measures how far a recurrence is from fitting in II, with `delays` by edge.
class CycleCheck {
 public:
  explicit CycleCheck(const Graph& graph)
      : graph_(graph), times_(graph.tasks.size()), causes_(graph.tasks.size()) {}

  /// 0 where every cycle fits; otherwise about the number of steps that are missing.
  int excess(const Recurrence& recurrence, std::span<const int> delays, int ii);
  /// The tasks of a cycle that did not fit in the last call of `excess`, each after the one
  /// that it depends on, from the lowest.
  std::vector<int> cycle() const;
  /// The same tasks, sorted.
  std::vector<int> culprit() const;

 private:
  const Graph& graph_;
  std::vector<int> times_;
  std::vector<int> causes_;
  int last_moved_ = 0;
};

/// `value` modulo `divisor`, never negative.
constexpr int modulo(int value, int divisor) { return (value % divisor + divisor) % divisor; }
constexpr int divide_up(int value, int divisor) { return (value + divisor - 1) / divisor; }

}  // namespace synapse::mapper
