#include "compiler/mapper/scheduler.h"

#include <algorithm>
#include <limits>
#include <ranges>

namespace synapse::mapper {
namespace {

constexpr int kUnscheduled = std::numeric_limits<int>::min();
constexpr int kTries = 24;

struct Slot {
  Demand demand;
  int immediate = 0;
  int immediate_users = 0;
};

class Scheduler {
 public:
  Scheduler(const Graph& graph, std::span<const arch::TileId> tiles, std::span<const int> delays,
            int ii)
      : graph_(graph),
        tiles_(tiles),
        delays_(delays),
        ii_(ii),
        slots_((index(std::ranges::max(tiles)) + 1) * ii),
        times_(graph.tasks.size(), kUnscheduled) {}

  /// With `random`, it starts from other slots than the earliest.
  std::optional<std::vector<int>> run(Random* random) {
    for (const Recurrence& recurrence : graph_.recurrences) {
      if (reserves(recurrence) && !reserve_slots(recurrence, random)) return std::nullopt;
    }
    if (!schedule_early(random)) return std::nullopt;
    for (int task : graph_.order | std::views::reverse) {
      if (!chooses_last(task)) {
        pull_late(task);
        continue;
      }
      times_[task] = kUnscheduled;
      if (!move(task, latest(task).value_or(0), -1)) return std::nullopt;
    }
    for (int task : graph_.order) pull_early(task);
    const int first = std::ranges::min(times_);
    for (int& time : times_) time -= first;
    return std::move(times_);
  }

 private:
  int gap(int edge) const { return delays_[edge] - graph_.edges[edge].distance * ii_; }

  Slot& slot(int task, int time) {
    return slots_[index(tiles_[graph_.tasks[task].group]) * ii_ + modulo(time, ii_)];
  }

  bool is_free(int id, int time) {
    const Task& task = graph_.tasks[id];
    const Slot& there = slot(id, time);
    return there.demand.operations + task.demand.operations <= 1 &&
           there.demand.loads + task.demand.loads <= arch::kLoadPorts &&
           there.demand.stores + task.demand.stores <= 1 &&
           there.demand.taps + task.demand.taps <= 1 &&
           (task.immediate == 0 || there.immediate_users == 0 || there.immediate == task.immediate);
  }

  void occupy(int id, int times) {
    const Task& task = graph_.tasks[id];
    Slot& there = slot(id, times_[id]);
    there.demand.add(task.demand, times);
    if (task.immediate == 0) return;
    there.immediate = task.immediate;
    there.immediate_users += times;
  }

  /// Moves a task to the first free slot from `time` on, in steps of `direction`.
  bool move(int task, int time, int direction) {
    if (times_[task] != kUnscheduled) occupy(task, -1);
    for (int tried = 0; tried < ii_; ++tried, time += direction) {
      if (!is_free(task, time)) continue;
      times_[task] = time;
      occupy(task, 1);
      return true;
    }
    return false;
  }

  /// The first time that the scheduled predecessors allow, or `floor` if that is later.
  int earliest(int task, int floor, bool only_on_cycle = false) const {
    for (int id : graph_.tasks[task].in) {
      const Edge& edge = graph_.edges[id];
      if (times_[edge.from] == kUnscheduled || (only_on_cycle && !graph_.on_cycle(edge))) continue;
      floor = std::max(floor, times_[edge.from] + gap(id));
    }
    return floor;
  }

  /// The last time that a task's successors allow, if it has any.
  std::optional<int> latest(int task) const {
    std::optional<int> time;
    for (int edge : graph_.tasks[task].out) {
      if (graph_.edges[edge].to == task) continue;
      const int allowed = times_[graph_.edges[edge].to] - gap(edge);
      time = std::min(time.value_or(allowed), allowed);
    }
    return time;
  }

  /// Interleaved sums take their slots as their factors arrive, or each hop would cost a wave.
  bool reserves(const Recurrence& recurrence) const {
    return recurrence.tasks.size() > 1 || !graph_.interleaves;
  }

  /// Their loads choose last, so that each gets the slot in which its word is wanted.
  bool chooses_last(int id) const {
    const Task& task = graph_.tasks[id];
    return graph_.interleaves && task.demand.loads > 0 && task.in.empty();
  }

  /// Recurrences have the least freedom, so they choose their slots first. One that meets a taken
  /// slot pushes itself later as a whole, until it has tried every rotation.
  bool reserve_slots(const Recurrence& recurrence, Random* random) {
    const int start = random ? random->below(ii_) : 0;
    for (int pass = 0; pass < 2 * ii_ + recurrence.carried + 2; ++pass) {
      bool moved = false;
      for (int task : recurrence.tasks) {
        int time = earliest(task, start, true);
        if (time <= times_[task]) continue;
        if (random && pass == 0 && random->below(4) == 0) ++time;
        if (!move(task, time, 1)) return false;
        moved = true;
      }
      if (!moved) return true;
    }
    return false;
  }

  bool schedule_early(Random* random) {
    for (int task : graph_.order) {
      const int recurrence = graph_.tasks[task].recurrence;
      if (chooses_last(task)) {
        times_[task] = 0;
      } else if (recurrence < 0 || !reserves(graph_.recurrences[recurrence])) {
        if (!move(task, earliest(task, random ? random->below(ii_) : 0), 1)) return false;
      } else if (graph_.recurrences[recurrence].tasks.front() == task) {
        settle(graph_.recurrences[recurrence]);
      }
    }
    return true;
  }

  /// Delays tasks by whole waves until their inputs are there. It ends, because the recurrence
  /// already has a schedule in these slots, which could be delayed as a whole.
  void settle(const Recurrence& recurrence) {
    for (int task : recurrence.tasks) times_[task] = modulo(times_[task], ii_);
    for (bool moved = true; moved;) {
      moved = false;
      for (int task : recurrence.tasks) {
        const int late = earliest(task, 0) - times_[task];
        if (late <= 0) continue;
        times_[task] += divide_up(late, ii_) * ii_;
        moved = true;
      }
    }
  }

  /// A drain's capture stays: following its drain would tear the skew of the array that feeds it.
  void pull_late(int id) {
    const Task& task = graph_.tasks[id];
    const bool captures_sum =
        task.demand.taps > 0 || (task.captures && task.demand.stationary == 0);
    if (task.demand.stores > 0 || captures_sum) return;
    if (const std::optional<int> time = latest(id); time && *time > times_[id]) move(id, *time, -1);
  }

  /// One result that waits is better than several operands that do.
  void pull_early(int id) {
    const Task& task = graph_.tasks[id];
    const auto operands = std::ranges::count_if(task.in, [&](int edge) {
      return graph_.edges[edge].routed() && graph_.edges[edge].from != id;
    });
    if (operands < (task.captures || task.out.empty() ? 1 : 2)) return;
    const int time = earliest(id, kUnscheduled);
    if (time < times_[id]) move(id, time, 1);
  }

  const Graph& graph_;
  std::span<const arch::TileId> tiles_;
  std::span<const int> delays_;
  int ii_;
  std::vector<Slot> slots_;  ///< By tile, then slot.
  std::vector<int> times_;
};

}  // namespace

std::optional<std::vector<int>> schedule(const Graph& graph, std::span<const arch::TileId> tiles,
                                         std::span<const int> delays, int ii, Random& random) {
  CycleCheck check(graph);
  for (const Recurrence& recurrence : graph.recurrences) {
    if (check.excess(recurrence, delays, ii) > 0) return std::nullopt;
  }
  for (int tried = 0; tried < (ii == 1 ? 1 : kTries); ++tried) {
    auto times = Scheduler(graph, tiles, delays, ii).run(tried == 0 ? nullptr : &random);
    if (times) return times;
  }
  return std::nullopt;
}

}  // namespace synapse::mapper
