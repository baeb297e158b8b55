#include "compiler/schedule/search/auto_schedule.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "compiler/backend/array/streams.h"
#include "compiler/schedule/search/bank_timing.h"
#include "compiler/schedule/search/block_search.h"

// Estimates rank the tilings, and the exact timing model times the best few. A candidate is passed
// over only where its lower bound is no better than a result in hand, so choosing among dataflows
// never ends worse than searching any one of them alone.
namespace synapse::compiler {
namespace {

constexpr int kTimed = 6;
constexpr int kTimedInSerialLoops = 2;
constexpr double kCloseEnoughIfBrief = 1.03;
/// With another program in hand, one that is refused so often for one reason is given up.
constexpr int kMostRepeats = 3;
/// A dataflow's search ends once a result is this close to the best that was estimated for it.
constexpr double kCloseEnough = 1.002;
/// In a run this short, what the estimates only guess at weighs enough to time more of them.
constexpr double kShortRun = 10'000;
constexpr int kTimedAgain = 24;
/// A run that takes this much longer than its estimate probably stalls at the banks.
constexpr double kSuspectsConflicts = 1.08;
constexpr double kHopeless = 2;
/// Shortening the first and last transfers is tried where they take this share of the run.
constexpr double kWorthShortening = 0.003;
/// Main memory takes most of the energy, so moving each element just once is worth this much time.
constexpr double kFrugalAllowance = 1.01;

class BlockSearch {
 public:
  BlockSearch(const ir::Kernel& kernel, const loops::Nest& nest, const Target& target,
              double to_beat)
      : kernel_(kernel), nest_(nest), target_(target), least_cycles_(to_beat) {}

  void explore(const NestProgram& lowered, bool may_retime = true) {
    const auto ranked = rank_block_shapes(lowered, target_.arch, target_.options);
    if (!ranked) return note_refusal(method(lowered), ranked.error());
    const std::vector<RankedShape>& candidates = *ranked;
    if (std::ranges::all_of(candidates, [&](const RankedShape& candidate) {
          return is_beaten(candidate.estimate);
        })) {
      return target_.explain(nest_.name,
                             "{}: not timed, as none of its {} block shapes can beat {:.0f} cycles",
                             method(lowered), candidates.size(), least_cycles_);
    }
    const auto first = std::ssize(timed_);
    Leader leader;
    std::vector<const RankedShape*> rest;
    int timed = 0;
    int repeats = 0;
    for (const RankedShape& candidate : candidates) {
      const bool enough = timed >= (lowered.shared == 0 ? kTimed : kTimedInSerialLoops) ||
                          leader.cycles <= candidate.estimate.cycles * close_enough();
      if (enough && !target_.options.exhaustive) {
        rest.push_back(&candidate);
      } else if (repeats < kMostRepeats || &candidate == &candidates.back() ||
                 target_.options.exhaustive) {
        const std::string earlier = refusal_.reason;
        const bool runs = challenge(lowered, candidate, leader);
        timed += runs ? 1 : 0;
        repeats =
            !runs && refusal_.reason == earlier && least_cycles_ < kNoEstimate ? repeats + 1 : 0;
      }
    }
    if (leader.candidate == nullptr) return;
    if (const std::optional<NestProgram> retimed =
            may_retime ? avoid_conflicts(lowered, leader) : std::nullopt) {
      explore(*retimed, false);
      least_cycles_ = std::min(least_cycles_, least_from(0));
      return;
    }
    if (target_.options.judge && lowered.shared == 0) {
      const bool is_thorough = !target_.options.is_brief;
      if (leader.cycles < kShortRun && is_thorough) look_again(lowered, std::move(rest), leader);
      shorten_ends(lowered, *leader.candidate, leader.cycles);
      if (!leader.candidate->estimate.moves_once && is_thorough)
        prefer_frugal(lowered, candidates, first);
    }
    least_cycles_ = std::min(least_cycles_, least_from(0));
  }

  OrRefusal<TimedNest> result() && {
    std::ranges::stable_sort(timed_, {}, &TimedNest::cycles);
    for (const TimedNest& timed : timed_) {
      const std::string name = describe(timed.program, timed.shape);
      const auto legal = check_dependences(kernel_, in_blocks(nest_, timed.program, timed.shape));
      if (legal) {
        target_.explain(nest_.name, "the fastest is {}", name);
        return timed;
      }
      note_refusal(name, legal.error());
    }
    return tl::unexpected(refusal_);
  }

 private:
  /// The best tiling of one lowering so far.
  struct Leader {
    const RankedShape* candidate = nullptr;
    double cycles = std::numeric_limits<double>::infinity();
  };

  /// Whether the hardware can run the candidate.
  bool challenge(const NestProgram& lowered, const RankedShape& candidate, Leader& leader) {
    const std::optional<double> cycles =
        attempt(lowered, candidate.tiling, candidate.estimate.cycles);
    if (cycles && *cycles < leader.cycles) leader = {&candidate, *cycles};
    return cycles.has_value();
  }

  /// The program at other times, if the leader is slow and runs faster so.
  std::optional<NestProgram> avoid_conflicts(const NestProgram& lowered, const Leader& leader) {
    const auto& [tiling, estimate] = *leader.candidate;
    // A user's program keeps the times that it was given.
    if (nest_.statements.empty() || leader.cycles < kSuspectsConflicts * estimate.hoped ||
        leader.cycles > kHopeless * least_cycles_)
      return std::nullopt;
    std::optional<NestProgram> best;
    double least = leader.cycles;
    for (NestProgram& retimed : retimed_for_banks(lowered, target_.arch)) {
      target_.explain(nest_.name, "with its loads and stores at other times:");
      const double cycles = attempt(retimed, tiling, least).value_or(least);
      if (cycles < least) best = std::move(retimed);
      least = std::min(least, cycles);
    }
    return best;
  }

  void look_again(const NestProgram& lowered, std::vector<const RankedShape*> rest,
                  Leader& leader) {
    std::ranges::stable_sort(rest, {}, [](const RankedShape* one) { return one->estimate.hoped; });
    for (const RankedShape* candidate : rest | std::views::take(kTimedAgain)) {
      if (leader.cycles <= candidate->estimate.hoped * kCloseEnough) return;
      if (!is_beaten(candidate->estimate)) challenge(lowered, *candidate, leader);
    }
  }

  double least_from(std::ptrdiff_t first) const {
    const auto cycles =
        timed_ | std::views::drop(first) | std::views::transform(&TimedNest::cycles);
    return cycles.empty() ? std::numeric_limits<double>::infinity() : std::ranges::min(cycles);
  }

  /// Drops the lowering's results, from `first` on, if one that moves less is nearly as fast. Each
  /// lowering decides by itself, so that a forced dataflow is never faster than the free choice.
  void prefer_frugal(const NestProgram& lowered, std::span<const RankedShape> candidates,
                     std::ptrdiff_t first) {
    const double allowed = kFrugalAllowance * least_from(first);
    const auto may_do = [&](const RankedShape& candidate) {
      return candidate.estimate.moves_once && soonest(candidate.estimate) <= allowed;
    };
    const auto frugal = std::ssize(timed_);
    Leader leader;
    for (const auto& candidate : candidates | std::views::filter(may_do) | std::views::take(kTimed))
      challenge(lowered, candidate, leader);
    if (leader.candidate != nullptr) shorten_ends(lowered, *leader.candidate, leader.cycles);
    if (least_from(frugal) <= allowed)
      timed_.erase(timed_.begin() + first, timed_.begin() + frugal);
  }

  static double soonest(const Estimate& estimate) {
    return estimate.at_least - (estimate.head + estimate.tail) / 2;
  }

  bool is_beaten(const Estimate& estimate) const {
    const double hope =
        target_.options.is_brief ? estimate.hoped * close_enough() : soonest(estimate);
    return !target_.options.exhaustive && hope >= least_cycles_;
  }

  double close_enough() const {
    return target_.options.is_brief ? kCloseEnoughIfBrief : kCloseEnough;
  }

  void shorten_ends(const NestProgram& lowered, const RankedShape& start, double least) {
    const auto rectangular = [](const tilearray::Loop& loop) { return is_constant(loop.extent); };
    if (start.tiling.order.empty() || !lowered.permutable || lowered.support ||
        is_beaten(start.estimate) || (target_.options.is_brief && lowered.dataflow.empty()) ||
        !std::ranges::all_of(lowered.program().loops, rectangular)) {
      return;
    }
    BlockShape best = start.tiling;
    const auto keep_if_better = [&](const BlockShape& tiling) {
      const double cycles = attempt(lowered, tiling, least).value_or(least);
      if (cycles < least) best = tiling;
      least = std::min(least, cycles);
    };
    const double worth = kWorthShortening * least + 2 * target_.arch.main_memory().latency;
    if (start.estimate.head > worth && best.sizes[best.order.back()] > 1) {
      BlockShape tiling = best;
      tiling.short_start = true;
      keep_if_better(tiling);
    }
    if (start.estimate.tail > worth) {
      BlockShape tiling = best;
      tiling.short_end =
          best.order[best.order.size() - std::min<std::size_t>(2, best.order.size())];
      keep_if_better(tiling);
    }
  }

  /// The tiling's cycles, or nothing where the hardware cannot run it.
  std::optional<double> attempt(const NestProgram& lowered, const BlockShape& tiling,
                                double estimate) {
    const auto trial = target_.try_out(in_blocks(nest_, lowered, tiling), lowered.shared);
    if (!trial) {
      note_refusal(describe(lowered, tiling), trial.error());
      return std::nullopt;
    }
    const double cycles = trial->cycles.value_or(estimate);
    target_.explain(
        nest_.name, "{}: {}", describe(lowered, tiling),
        trial->cycles ? fmt::format("{}{:.0f} cycles", lowered.shared > 0 ? "about " : "", cycles)
        : cycles < kNoEstimate ? fmt::format("about {:.0f} cycles, by the estimate", cycles)
                               : "runs, with no estimate of its cycles");
    timed_.push_back({lowered, tiling, cycles, trial->traffic});
    return cycles;
  }

  static std::string method(const NestProgram& lowered) {
    return lowered.dataflow.empty() ? "program" : "dataflow " + lowered.dataflow;
  }

  std::string describe(const NestProgram& lowered, const BlockShape& tiling) const {
    return fmt::format("{} in blocks {}{}{}", method(lowered),
                       block_sizes(lowered, tiling, nest_.loops),
                       tiling.short_start ? ", the first halved" : "",
                       tiling.short_end ? ", the last halved" : "");
  }

  void note_refusal(const std::string& candidate, const Refusal& refusal) {
    target_.explain(nest_.name, "{}: refused: {}", candidate, refusal.reason);
    refusal_ = refusal;
  }

  const ir::Kernel& kernel_;
  const loops::Nest& nest_;
  const Target& target_;
  std::vector<TimedNest> timed_;
  double least_cycles_;  ///< Of earlier lowerings.
  Refusal refusal_;      ///< The last is that of the smallest blocks.
};

}  // namespace

OrRefusal<TimedNest> fastest_blocks(const ir::Kernel& kernel, const loops::Nest& nest,
                                    std::span<const NestProgram> alternatives, const Target& target,
                                    std::optional<double> to_beat) {
  BlockSearch search(kernel, nest, target,
                     to_beat.value_or(std::numeric_limits<double>::infinity()));
  for (const NestProgram& program : alternatives) search.explore(program);
  return std::move(search).result();
}

}  // namespace synapse::compiler
