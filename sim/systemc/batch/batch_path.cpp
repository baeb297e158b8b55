#include "sim/systemc/batch/batch_path.h"

#include <algorithm>

#include "sim/systemc/array/stream_spans.h"
#include "sim/systemc/array/units.h"

namespace synapse::sim::model {
namespace {

using Task = BatchPlan::Task;
using Input = BatchPlan::Input;

Operands operands(const Task& task) {
  return {task.inputs[0].waves, task.inputs[1].waves, task.inputs[2].waves};
}

class BatchRun {
 public:
  BatchRun(BatchPlan& plan, const Launch& launch, const BatchSurroundings& around)
      : plan_(plan), program_(around.program), scratchpad_(around.scratchpad) {
    for (Track& track : plan.tracks) track.clear_history();
    for_each_firings([&](Firings& firings) { firings.start(launch); });
    std::fill_n(plan.held(0), plan.columns, 0);
    for (const auto& [node, waves] : plan.constants) {
      const std::uint32_t value =
          node.kind == NodeKind::Constant
              ? node.value
              : around.configuration.immediate(node.tile, node.slot, node.value);
      if (*waves != value) std::fill_n(waves, plan.chunk, value);
    }
    const LevelValues bounds = counter_bounds(launch);
    cursors_.reserve(plan.streams.size());
    for (int stream : plan.streams) cursors_.emplace_back(program_.streams[stream], launch, bounds);
  }

  void run_chunk(int waves) {
    waves_ = waves;
    for_each_firings([&](Firings& firings) { firings.fill(waves); });
    for (auto task = plan_.tasks.begin(); task != plan_.tasks.end();) {
      if (task->recurrence == 0) {
        evaluate(*task++);
      } else {
        run_recurrence({task, task + task->recurrence});
        task += task->recurrence;
      }
    }
    for (Track& track : plan_.tracks) track.slide(waves);
    for_each_firings([&](Firings& firings) { firings.slide(waves); });
  }

 private:
  template <typename Visit>
  void for_each_firings(Visit visit) {
    for (const std::unique_ptr<Firings>& firings : plan_.firings) {
      if (firings) visit(*firings);
    }
  }
  template <typename Visit>
  void for_each_event(BatchPlan::Timer timer, Visit visit) const {
    timer.firings->for_each_event(timer.stage, waves_, visit);
  }
  template <typename Visit>
  void for_each_part(BatchPlan::Timer timer, Visit visit) const {
    timer.firings->for_each_part(timer.stage, waves_, visit);
  }

  std::uint32_t sample(const Input& input, int wave) const {
    if (input.waves != nullptr) return input.waves[wave];
    return plan_.held(input.change.firings->latest(wave - input.change.stage))[input.column];
  }

  void evaluate(const Task& task) {
    switch (task.kind) {
      case NodeKind::Fire:
        std::fill_n(task.out, waves_, 0);
        return for_each_event(task.timer, [&](std::uint32_t, int wave) { task.out[wave] = 1; });
      case NodeKind::Load:
      case NodeKind::InRange:
        return load(task);
      case NodeKind::Store:
        return store(task);
      case NodeKind::Hold:
        return hold(task);
      case NodeKind::Reduction:
        return run_reduction(task);
      case NodeKind::Products:
        return run_products(task);
      case NodeKind::Overlay:
        return overlay(task);
      default:
        return map_operation(task.opcode, task.out, operands(task), waves_);
    }
  }

  void load(const Task& task) {
    const bool counts = program_.streams[plan_.streams[task.number]].counts;
    std::uint32_t* unwritten = task.out;
    cursors_[task.number].take(waves_, [&](const StreamSpan& span) {
      const auto [group, address, stride, count] = span.stripe;
      std::uint32_t* const words = task.out + span.first;
      std::fill(unwritten, words, 0);
      unwritten = words + count;
      if (task.kind == NodeKind::InRange) {
        std::fill(words, unwritten, 1);
      } else if (counts) {
        for (std::uint32_t i = 0; i < count; ++i) words[i] = address + i * stride;
      } else {
        scratchpad_.read(span.stripe, words);
      }
    });
    std::fill(unwritten, task.out + waves_, 0);
  }

  void store(const Task& task) {
    const std::uint32_t* const values = task.inputs[0].waves;
    const std::uint32_t* const enables = task.inputs.size() > 1 ? task.inputs[1].waves : nullptr;
    cursors_[task.number].take(waves_, [&](const StreamSpan& span) {
      scratchpad_.write(span.stripe, values + span.first, span.update,
                        enables != nullptr ? enables + span.first : nullptr);
    });
  }

  void hold(const Task& task) {
    const int column = task.number;
    for_each_event(task.timer, [this, column, input = task.inputs[0]](auto event, int wave) {
      plan_.held(event)[column] = sample(input, wave);
    });
    if (task.sparse) return;
    for_each_part(task.timer, [&](std::uint32_t event, int begin, int end, bool /*fresh*/) {
      std::fill(task.out + begin, task.out + end, std::uint32_t{plan_.held(event)[column]});
    });
  }

  void run_reduction(const Task& task) {
    const Operands in = operands(task);
    for_each_part(task.timer, [&](std::uint32_t /*event*/, int begin, int end, bool fresh) {
      reduce(task.opcode, task.out, fresh ? in.a[begin] : task.out[-1], in, begin, end,
             task.sparse);
    });
  }

  void run_products(const Task& task) {
    const auto terms = std::span(plan_.terms).subspan(task.number, task.inputs.size() / 2);
    for_each_part(task.timer, [&](std::uint32_t event, int begin, int end, bool /*fresh*/) {
      add_products(task.opcode, task.out, task.inputs[0].waves, terms, plan_.held(event), begin,
                   end);
    });
  }

  void overlay(const Task& task) {
    std::copy_n(task.inputs[0].waves, waves_, task.out);
    for (const Input& input : task.inputs.subspan(1)) {
      for_each_event(input.shown,
                     [&](std::uint32_t, int wave) { task.out[wave] = sample(input, wave); });
    }
  }

  void run_recurrence(std::span<const Task> tasks) const {
    for (int wave = 0, end = waves_; wave < end; ++wave) {
      for (const Task& task : tasks) {
        const auto [a, b, c] = operands(task);
        task.out[wave] = compute(task.opcode, a[wave], b[wave], c[wave]);
      }
    }
  }

  BatchPlan& plan_;
  const ArrayProgram& program_;
  Scratchpad scratchpad_;
  std::vector<SpanCursor> cursors_;
  int waves_ = 0;
};

}  // namespace

void run_batch(BatchPlan& plan, const Launch& launch, const Survey& survey,
               const BatchSurroundings& around) {
  BatchRun run(plan, launch, around);
  const std::uint64_t chunk = std::min<std::uint64_t>(plan.chunk, survey.safe_waves);
  for (std::uint64_t left = survey.cost.waves(launch); left != 0;) {
    const int waves = std::min(left, chunk);
    run.run_chunk(waves);
    left -= waves;
    around.context.spend((waves / 8 + 1) * (plan.tasks.size() + 1));
  }
}

}  // namespace synapse::sim::model
