#include "sim/systemc/machine/grid_run.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <future>
#include <map>
#include <utility>

#include "sim/grid_result.h"

namespace synapse::sim::model {
namespace {

using Clock = std::chrono::steady_clock;

/// After a shorter round, starting threads would cost more than it saves.
constexpr auto kWorthThreads = std::chrono::microseconds(500);
constexpr auto kBetweenPolls = std::chrono::milliseconds(20);

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

class GridRun {
 public:
  GridRun(const arch::Architecture& arch, std::span<const GridMember> members,
          std::uint32_t command_count)
      : arch_(arch), whole_(*members.front().context), command_count_(command_count) {
    for (const auto& [datapath, context, observer] : members)
      cgras_.try_emplace(context->cgra, Cgra{{arch, *datapath, *context, observer}, context});
  }

  GridOutcome run(arch::Address commands_address) {
    const auto started = Clock::now();
    std::vector<Cgra*> ready;
    for (auto& [number, cgra] : cgras_) {
      cgra.sequencer.start(commands_address + number * command_count_ * arch::kCommandWords,
                           command_count_);
      ready.push_back(&cgra);
    }
    for (; !ready.empty(); ready = pair_calls()) resume(ready);
    GridOutcome all = arch_.cgras() == 1 ? outcome_of(cgras_.at(0)) : joint_outcome();
    all.result.seconds = std::chrono::duration<double>(Clock::now() - started).count();
    return all;
  }

 private:
  struct Cgra {
    Sequencer sequencer;
    RunContext* context;
  };

  void resume(std::span<Cgra* const> ready) {
    const ModelOptions& options = whole_.model;
    if (ready.size() == 1 || !options.threads || options.probe || options.command_probe) {
      for (Cgra* cgra : ready) cgra->sequencer.resume();
      return;
    }
    const auto started = Clock::now();
    if (is_slow_) {
      resume_on_threads(ready);
    } else {
      for (Cgra* cgra : ready) cgra->sequencer.resume();
    }
    is_slow_ = Clock::now() - started > kWorthThreads;
  }

  /// Only this thread polls, as that may call into Python.
  void resume_on_threads(std::span<Cgra* const> ready) {
    const std::function<void()> poll = whole_.run.poll;
    std::atomic<bool> is_stopped = false;
    std::atomic<std::size_t> next = 0;
    for (Cgra* cgra : ready) {
      cgra->context->run.poll = [&] {
        if (is_stopped) throw RunFailure("the run was stopped");
      };
    }
    std::vector<std::future<void>> workers(std::min<std::size_t>(ready.size(), usable_cores()));
    for (std::future<void>& worker : workers) {
      worker = std::async(std::launch::async, [&] {
        for (std::size_t at = next++; at < ready.size(); at = next++) ready[at]->sequencer.resume();
      });
    }
    try {
      for (std::future<void>& worker : workers) {
        while (worker.wait_for(kBetweenPolls) != std::future_status::ready) {
          if (poll) poll();
        }
        worker.get();
      }
    } catch (...) {
      is_stopped = true;
      throw;
    }
    for (Cgra* cgra : ready) cgra->context->run.poll = poll;
  }

  /// The CGRAs whose calls answer each other.
  std::vector<Cgra*> pair_calls() {
    std::vector<Cgra*> paired;
    for (auto& [number, cgra] : cgras_) {
      const std::optional<Call>& call = cgra.sequencer.call();
      const std::optional<int> other =
          call ? neighbour(arch_.grid(), number, call->port) : std::nullopt;
      if (!other || !cgras_.contains(*other)) continue;
      const std::optional<Call>& reply = cgras_.at(*other).sequencer.call();
      if (!reply || !answers(*reply, *call)) continue;
      cgra.sequencer.hear(*reply);
      paired.push_back(&cgra);
    }
    return paired;
  }

  static GridOutcome outcome_of(Cgra& cgra) {
    RunResult result = cgra.sequencer.finish();
    return {std::move(result), cgra.sequencer.timeline().activity(), cgra.context->launches,
            cgra.context->cause};
  }

  GridOutcome joint_outcome() {
    GridOutcome all;
    std::map<int, Waiter> waiters;
    std::vector<std::map<int, Cycles>> shares;
    arch::CgraSet started = 0;
    Cycles first_failure = kMaxCycles;
    for (auto& [number, cgra] : cgras_) {
      started |= arch::only(number);
      if (const std::optional<Call>& call = cgra.sequencer.call()) waiters[number] = call->waiter;
      const GridOutcome own = outcome_of(cgra);
      all.result.cgras.push_back({number, own.result.counters});
      add(all.activity, own.activity, number);
      shares.emplace_back();
      for (const auto& [position, cycles] : own.activity.launch_cycles)
        shares.back()[number * static_cast<int>(command_count_) + std::max(position, 0)] = cycles;
      for (auto count : {&LaunchCounts::batched, &LaunchCounts::stepped, &LaunchCounts::timed,
                         &LaunchCounts::multiplied})
        all.launches.*count += own.launches.*count;
      if (own.result.failure && own.result.counters.cycles < first_failure) {
        first_failure = own.result.counters.cycles;
        all.result.failure = *own.result.failure + " of " + cgra_name(arch_.grid(), number);
        all.cause = own.cause;
      }
    }
    all.result.counters = combined(all.result.cgras);
    all.activity.launch_cycles = combined_shares(shares, all.result.counters.cycles);
    if (!all.result.failure && !waiters.empty()) {
      all.result.failure =
          fmt::format("{}, in cycle {}", describe_deadlock(arch_.grid(), started, waiters),
                      all.result.counters.cycles);
      all.cause = rtl::cause_code("deadlock");
    }
    return all;
  }

  static void add(Activity& total, Activity own, int cgra) {
    for (ProgramUse& use : own.programs) use.cgra = cgra;
    for (Interval& interval : own.intervals) interval.cgra = cgra;
    if (const auto links = own.links.find(0); links != own.links.end())
      own.links = {{cgra, links->second}};
    add_activity(total, own, 0);
  }

  const arch::Architecture& arch_;
  const RunContext& whole_;
  std::uint32_t command_count_;
  std::map<int, Cgra> cgras_;
  bool is_slow_ = true;
};

}  // namespace

RunContext context_for(RunContext whole, arch::CgraSet started, int cgra,
                       std::uint32_t command_count) {
  whole.cgra = cgra;
  whole.sharers = std::popcount(started);
  whole.run.trace = trace_of(whole.run, started, cgra);
  if (StepProbe& probe = whole.model.probe; probe && cgra != 0) {
    probe = [cgra, inner = probe](StepSnapshot step) {
      step.cgra = cgra;
      inner(step);
    };
  }
  if (CommandProbe& probe = whole.model.command_probe; probe && cgra != 0) {
    probe = [first = cgra * static_cast<int>(command_count), inner = probe](
                Cycles cycle, int position) { inner(cycle, first + position); };
  }
  return whole;
}

GridOutcome run_grid(const arch::Architecture& arch, std::span<const GridMember> members,
                     arch::Address commands_address, std::uint32_t command_count) {
  return GridRun(arch, members, command_count).run(commands_address);
}

}  // namespace synapse::sim::model
