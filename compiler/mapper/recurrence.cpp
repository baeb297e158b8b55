#include "compiler/mapper/recurrence.h"

#include <algorithm>

#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using tilearray::Program;

/// The first few operations of a cycle, for a message of one line.
std::string name_cycle(const Program& program, const Graph& graph, std::vector<int> tasks) {
  constexpr std::size_t kNamed = 4;
  std::ranges::sort(tasks);
  std::string text = "the cycle through ";
  for (std::size_t i = 0; i < std::min(tasks.size(), kNamed); ++i) {
    text += (i == 0 ? "" : ", ") + describe(program, graph.tasks[tasks[i]].node);
  }
  return tasks.size() > kNamed ? fmt::format("{} and {} more", text, tasks.size() - kNamed) : text;
}

/// Every operation of a cycle, in order. Neighbours from one source line give that line once.
std::string trace_cycle(const Program& program, const Graph& graph, const std::vector<int>& tasks) {
  const auto node = [&](std::size_t i) { return graph.tasks[tasks[i]].node; };
  std::string text;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const std::string& origin = program.node(node(i)).origin;
    const bool is_last = i + 1 == tasks.size();
    if (!is_last && !origin.empty() && origin == program.node(node(i + 1)).origin) {
      text += operation_name(program, node(i)) + ", ";
    } else {
      text += describe(program, node(i)) + (is_last ? "" : " -> ");
    }
  }
  return text;
}

/// Of several edges between two tasks, the one that counts is the tightest at `ii`.
std::string measure_cycle(const Graph& graph, const std::vector<int>& tasks,
                          const std::vector<int>& delays, int ii) {
  int steps = 0;
  int iterations = 0;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const int next = tasks[(i + 1) % tasks.size()];
    const int tightest = std::ranges::max(graph.tasks[tasks[i]].out, {}, [&](int id) {
      return std::pair(graph.edges[id].to == next, delays[id] - graph.edges[id].distance * ii);
    });
    steps += delays[tightest];
    iterations += graph.edges[tightest].distance;
  }
  return fmt::format("{} steps over {} iteration{}", steps, iterations, iterations == 1 ? "" : "s");
}

}  // namespace

// Bellman-Ford. Each pass follows every path over one more carried edge, and a path with no cycle
// visits no task twice, so times that still move after that many passes never settle.
int CycleCheck::excess(const Recurrence& recurrence, std::span<const int> delays, int ii) {
  for (int task : recurrence.tasks) times_[task] = 0;
  const int passes = std::min<int>(recurrence.carried, std::ssize(recurrence.tasks)) + 1;
  int missing = 0;
  for (int pass = 0; pass < passes; ++pass) {
    missing = 0;
    for (int id : recurrence.edges) {
      const Edge& edge = graph_.edges[id];
      const int late = times_[edge.from] + delays[id] - edge.distance * ii - times_[edge.to];
      if (late <= 0) continue;
      times_[edge.to] += late;
      causes_[edge.to] = edge.from;
      if (edge.distance <= 0) continue;
      missing += late;
      last_moved_ = edge.to;
    }
    if (missing == 0) break;
  }
  return missing;
}

std::vector<int> CycleCheck::cycle() const {
  std::vector<int> chain;
  int task = last_moved_;
  for (; std::ranges::find(chain, task) == chain.end(); task = causes_[task]) chain.push_back(task);
  chain.erase(chain.begin(), std::ranges::find(chain, task));
  std::ranges::reverse(chain);
  std::ranges::rotate(chain, std::ranges::min_element(chain));
  return chain;
}

std::vector<int> CycleCheck::culprit() const {
  std::vector<int> tasks = cycle();
  std::ranges::sort(tasks);
  return tasks;
}

OrRefusal<Limit> slowest_cycle(const Program& program, const Graph& graph,
                               const std::vector<int>& delays) {
  int ii = 1;
  std::vector<int> cycle;
  CycleCheck check(graph);
  for (const Recurrence& recurrence : graph.recurrences) {
    int longest = 0;
    for (int edge : recurrence.edges) longest += std::max(delays[edge], 0);
    for (; check.excess(recurrence, delays, ii) > 0; ++ii) {
      cycle = check.cycle();
      if (ii > longest) {
        return refuse("{} needs a value before it is computed", name_cycle(program, graph, cycle));
      }
    }
  }
  if (cycle.empty()) return Limit{};
  return Limit{ii, name_cycle(program, graph, cycle),
               fmt::format("{} ({})", trace_cycle(program, graph, cycle),
                           measure_cycle(graph, cycle, delays, ii - 1))};
}

}  // namespace synapse::mapper
