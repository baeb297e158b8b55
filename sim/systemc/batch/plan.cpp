#include <algorithm>
#include <bit>

#include "sim/systemc/batch/batch_path.h"

namespace synapse::sim::model {
namespace {

/// A chunk is as long as lets the tracks that are used in full stay in a near cache.
constexpr int kCachedWords = 1 << 16;
constexpr int kShortestChunk = 256;
constexpr int kLongestChunk = 1024;

class Planner {
 public:
  explicit Planner(const Graph& graph)
      : graph_(graph),
        histories_(graph.nodes.size()),
        waves_(graph.nodes.size()),
        columns_(graph.nodes.size()) {
    for (const Stage& stage : graph.stages) {
      live_.insert(live_.end(), stage.nodes.begin(), stage.nodes.end());
    }
  }

  BatchPlan plan() {
    measure();
    allocate_tracks();
    allocate_events();
    for (const Stage& stage : graph_.stages) {
      for (int node : stage.nodes) add_task(node, stage.recurrent ? stage.nodes.size() : 0);
    }
    return std::move(plan_);
  }

 private:
  void measure() {
    std::size_t inputs = 0;
    int dense = 1;
    for (int number : live_) {
      const Node& node = graph_.nodes[number];
      for (Ref ref : node.inputs) histories_[ref.node] = std::max(histories_[ref.node], ref.delay);
      if (node.kind == NodeKind::Reduction) histories_[number] = std::max(histories_[number], 1);
      if (node.kind == NodeKind::Hold) columns_[number] = plan_.columns++;
      inputs += node.inputs.size();
      dense += !node.sparse;
    }
    plan_.inputs.reserve(inputs);  // Tasks point into it.
    plan_.chunk = std::clamp<int>(std::bit_floor<unsigned>(kCachedWords / dense), kShortestChunk,
                                  kLongestChunk);
    if (const char* c = getenv("CHUNK")) plan_.chunk = atoi(c);
  }

  void allocate_tracks() {
    for (int number : live_) {
      const Node& node = graph_.nodes[number];
      if (node.kind == NodeKind::Store || (node.kind == NodeKind::Hold && node.sparse)) continue;
      waves_[number] = plan_.tracks.emplace_back(histories_[number], plan_.chunk).waves();
    }
  }

  void allocate_events() {
    int lag = 0;
    for (int number : live_) {
      for (arch::Trigger trigger : graph_.nodes[number].triggers) {
        lag = std::max(lag, trigger.stage + histories_[number] + 1);
      }
    }
    const int rows = std::bit_ceil<unsigned>(plan_.chunk + lag + 1);
    plan_.row_mask = rows - 1;
    plan_.ring = std::make_unique_for_overwrite<std::uint32_t[]>(rows * plan_.columns + 1);
    for (int number : live_) {
      for (arch::Trigger trigger : graph_.nodes[number].triggers) {
        std::unique_ptr<Firings>& firings = plan_.firings[trigger.threshold];
        if (!firings)
          firings = std::make_unique<Firings>(trigger.threshold, lag, plan_.chunk, rows);
      }
    }
  }

  BatchPlan::Timer timer(arch::Trigger trigger, int delay = 0) const {
    return {plan_.firings[trigger.threshold].get(), trigger.stage + delay};
  }

  BatchPlan::Input input(Ref ref) const {
    const Node& node = graph_.nodes[ref.node];
    BatchPlan::Input input{.column = columns_[ref.node]};
    if (waves_[ref.node] != nullptr) input.waves = waves_[ref.node] - ref.delay;
    if (node.kind == NodeKind::Hold) input.change = timer(node.triggers.front(), ref.delay);
    return input;
  }

  void add_task(int number, int recurrence) {
    const Node& node = graph_.nodes[number];
    if (node.kind == NodeKind::Constant || node.kind == NodeKind::Immediate) {
      plan_.constants.push_back({node, waves_[number]});
      return;
    }
    BatchPlan::Task task{node.kind, node.opcode, node.sparse, recurrence, waves_[number]};
    if (!node.triggers.empty()) task.timer = timer(node.triggers.front());
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
      BatchPlan::Input& added = plan_.inputs.emplace_back(input(node.inputs[i]));
      if (node.kind == NodeKind::Overlay && i != 0) added.shown = timer(node.triggers[i - 1]);
    }
    task.inputs = std::span(plan_.inputs).last(node.inputs.size());

    if (node.kind == NodeKind::Hold) {
      task.number = columns_[number];
    } else if (node.kind == NodeKind::Products) {
      task.number = static_cast<int>(plan_.terms.size());
      for (std::size_t i = 1; i < task.inputs.size(); i += 2) {
        plan_.terms.push_back({task.inputs[i].waves, task.inputs[i + 1].column});
      }
    } else if (node.kind == NodeKind::Load || node.kind == NodeKind::InRange ||
               node.kind == NodeKind::Store) {
      task.number = static_cast<int>(plan_.streams.size());
      plan_.streams.push_back(node.stream);
    }
    plan_.tasks.push_back(task);
  }

  const Graph& graph_;
  std::vector<int> live_;
  std::vector<int> histories_;  ///< This and the next two: by node.
  std::vector<std::uint32_t*> waves_;
  std::vector<int> columns_;
  BatchPlan plan_;
};

}  // namespace

BatchPlan plan_batch(const Graph& graph) { return Planner(graph).plan(); }

}  // namespace synapse::sim::model
