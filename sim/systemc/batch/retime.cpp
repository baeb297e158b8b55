#include <algorithm>
#include <limits>
#include <map>
#include <span>

#include "sim/systemc/array/units.h"
#include "sim/systemc/batch/graph.h"

namespace synapse::sim::model {
namespace {

/// Gives the stores one stage, and makes every other node as late as its readers allow.
class Retimer {
 public:
  Retimer(Graph& graph, const ArrayProgram& program) : graph_(graph), program_(program) {}

  void run() {
    int last_stage = 0;
    for (const Stream& stream : program_.streams) {
      if (stream.stores()) last_stage = std::max(last_stage, stream.descriptor.stage);
    }
    if (const int lacking = choose_lags(last_stage)) choose_lags(last_stage + lacking);
    for (const Stage& stage : graph_.stages) {
      for (int number : stage.nodes) {
        CircuitNode& node = graph_.nodes[number];
        node.lag = lags_[number];
        for (Ref& input : node.inputs) input.delay += node.lag - lags_[input.node];
        for (arch::Trigger& trigger : node.triggers) trigger.stage += node.lag;
      }
    }
  }

 private:
  /// A late node is evaluated for waves before the launch, where it must give 0.
  static bool may_lag(const CircuitNode& node) {
    if (node.kind == NodeKind::Immediate) return false;
    return node.value == 0 && compute(node.opcode, 0, 0, 0) == 0;
  }

  /// Returns how many waves later the stores would have to be for all holds to line up.
  int choose_lags(int store_stage) {
    lags_.assign(graph_.nodes.size(), std::numeric_limits<int>::max());
    int lacking = 0;
    for (std::span<const Stage> rest = graph_.stages; !rest.empty();) {
      const auto start = std::ranges::lower_bound(rest, rest.back().level, {}, &Stage::level);
      const std::span<const Stage> level(start, rest.end());
      lacking = std::max(lacking, line_up_holds(level));
      for (const Stage& stage : level) settle(stage, store_stage);
      rest = rest.first(rest.size() - level.size());
    }
    return lacking;
  }

  /// Holds that fire together can be one task, and so can the sums that they take.
  int line_up_holds(std::span<const Stage> level) {
    std::vector<int> holds;
    std::map<int, int> earliest;  // By threshold.
    for (const Stage& stage : level) {
      const int number = stage.nodes.front();
      if (graph_.nodes[number].kind != NodeKind::Hold) continue;
      holds.push_back(number);
      const auto [threshold, at] = graph_.nodes[number].triggers.front();
      int& fired = earliest.try_emplace(threshold, at + lags_[number]).first->second;
      fired = std::min(fired, at + lags_[number]);
    }
    int lacking = 0;
    for (int number : holds) {
      const auto [threshold, at] = graph_.nodes[number].triggers.front();
      lags_[number] = std::max(0, earliest[threshold] - at);
      lacking = std::max(lacking, at - earliest[threshold]);
    }
    return lacking;
  }

  /// The nodes of a recurrence share a lag, which keeps their order within a wave.
  void settle(const Stage& stage, int store_stage) {
    int lag = std::numeric_limits<int>::max();
    for (int number : stage.nodes) {
      const CircuitNode& node = graph_.nodes[number];
      if (node.kind == NodeKind::Store) {
        lag = store_stage - program_.streams[node.stream].descriptor.stage;
      }
      lag = std::min(lag, may_lag(node) ? lags_[number] : 0);
    }
    for (int number : stage.nodes) lags_[number] = lag;
    for (int number : stage.nodes) {
      for (Ref input : graph_.nodes[number].inputs) {
        lags_[input.node] = std::min(lags_[input.node], lag + input.delay);
      }
    }
  }

  Graph& graph_;
  const ArrayProgram& program_;
  std::vector<int> lags_;  ///< By node.
};

}  // namespace

void retime(Graph& graph, const ArrayProgram& program) { Retimer(graph, program).run(); }

}  // namespace synapse::sim::model
