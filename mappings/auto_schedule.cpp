#include "mappings/auto_schedule.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "compiler/backend/array/streams.h"
#include "mappings/block_search.h"
#include "support/error.h"

// Estimates rank the tilings, and the exact timing model judges the best few. A candidate is passed
// over only where its lower bound is no better than a result in hand, so choosing among dataflows
// never ends worse than searching any one of them alone.
namespace synapse::mappings {
namespace {

using codegen::Tiling;

constexpr int kJudged = 6;
/// A dataflow's search ends once a result is this close to the best that was estimated for it.
constexpr double kCloseEnough = 1.002;
/// In a run this short, what the estimates only guess at weighs enough to judge more of them.
constexpr double kShortRun = 10'000;
constexpr int kJudgedAgain = 24;
/// Shortening the first and last transfers is tried where they take this share of the run.
constexpr double kWorthShortening = 0.003;

class Search {
 public:
  explicit Search(const Target& target) : target_(target) {}

  void explore(const NestProgram& lowered) {
    const std::vector<Candidate> candidates =
        candidate_tilings(lowered, target_.arch, target_.options);
    if (std::ranges::all_of(
            candidates, [&](const Candidate& candidate) { return is_beaten(candidate.estimate); }))
      return;

    Leader leader;
    std::vector<const Candidate*> rest;
    int judged = 0;
    for (const Candidate& candidate : candidates) {
      const bool enough =
          judged >= kJudged || leader.cycles <= candidate.estimate.cycles * kCloseEnough;
      if (enough && !target_.options.exhaustive) {
        rest.push_back(&candidate);
      } else if (challenge(lowered, candidate, leader)) {
        ++judged;
      }
    }
    if (leader.candidate == nullptr || !can_judge(lowered)) return;
    if (leader.cycles < kShortRun) look_again(lowered, std::move(rest), leader);
    shorten_ends(lowered, *leader.candidate, leader.cycles);
  }

  Scheduled result() const {
    if (!best_) throw UserError("{}", refusal_);
    return *best_;
  }

 private:
  /// The best tiling of one lowering so far.
  struct Leader {
    const Candidate* candidate = nullptr;
    double cycles = std::numeric_limits<double>::infinity();
  };

  /// Whether the hardware can run the candidate.
  bool challenge(const NestProgram& lowered, const Candidate& candidate, Leader& leader) {
    const std::optional<double> cycles =
        attempt(lowered, candidate.tiling, candidate.estimate.cycles);
    if (cycles && *cycles < leader.cycles) leader = {&candidate, *cycles};
    return cycles.has_value();
  }

  void look_again(const NestProgram& lowered, std::vector<const Candidate*> rest, Leader& leader) {
    std::ranges::stable_sort(rest, {}, [](const Candidate* one) { return one->estimate.hoped; });
    for (const Candidate* candidate : rest | std::views::take(kJudgedAgain)) {
      if (leader.cycles <= candidate->estimate.hoped * kCloseEnough) return;
      if (!is_beaten(candidate->estimate)) challenge(lowered, *candidate, leader);
    }
  }

  bool can_judge(const NestProgram& lowered) const {
    return target_.options.judge && lowered.shared == 0;
  }

  bool is_beaten(const Estimate& estimate) const {
    return best_ && !target_.options.exhaustive &&
           estimate.at_least - (estimate.head + estimate.tail) / 2 >= best_->cycles;
  }

  void shorten_ends(const NestProgram& lowered, const Candidate& start, double least) {
    const auto rectangular = [](const tilearray::Loop& loop) { return is_constant(loop.extent); };
    if (start.tiling.order.empty() || !lowered.permutable || is_beaten(start.estimate) ||
        !std::ranges::all_of(lowered.program().loops, rectangular)) {
      return;
    }
    Tiling best = start.tiling;
    const auto keep_if_better = [&](const Tiling& tiling) {
      const double cycles = attempt(lowered, tiling, least).value_or(least);
      if (cycles < least) best = tiling;
      least = std::min(least, cycles);
    };
    const double worth = kWorthShortening * least + 2 * target_.arch.main_memory().latency;
    if (start.estimate.head > worth && best.sizes[best.order.back()] > 1) {
      Tiling tiling = best;
      tiling.short_start = true;
      keep_if_better(tiling);
    }
    if (start.estimate.tail > worth) {
      Tiling tiling = best;
      tiling.short_end =
          best.order[best.order.size() - std::min<std::size_t>(2, best.order.size())];
      keep_if_better(tiling);
    }
  }

  /// The tiling's cycles, or nothing where the hardware cannot run it.
  std::optional<double> attempt(const NestProgram& lowered, const Tiling& tiling, double estimate) {
    try {
      codegen::Step step{codegen::tile(lowered.mapped, tiling)};
      for (int depth = lowered.shared; depth > 0; --depth) {
        step = repeat(std::span(lowered.program().loops).first(depth), {step});
      }
      const codegen::Generated generated = target_.generate({&step, 1});
      const double cycles =
          can_judge(lowered) ? target_.judge(generated.image).value_or(estimate) : estimate;
      if (!best_ || cycles < best_->cycles) best_ = {lowered, tiling, cycles, generated.traffic};
      return cycles;
    } catch (const UserError& error) {
      refusal_ = error.what();
      return std::nullopt;
    }
  }

  const Target& target_;
  std::optional<Scheduled> best_;
  std::string refusal_;  ///< The last is that of the smallest blocks.
};

}  // namespace

std::optional<double> Target::judge(const arch::Image& image) const {
  const std::optional<std::uint64_t> cycles = options.judge ? options.judge(image) : std::nullopt;
  return cycles ? std::optional(static_cast<double>(*cycles)) : std::nullopt;
}

Scheduled auto_schedule(std::span<const NestProgram> alternatives, const Target& target) {
  Search search(target);
  for (const NestProgram& lowered : alternatives) search.explore(lowered);
  return search.result();
}

codegen::Step repeat(std::span<const tilearray::Loop> shared, std::vector<codegen::Step> body) {
  const int depth = static_cast<int>(shared.size());
  const isl::set values =
      codegen::bind_shared(tilearray::iteration_domain("shared", shared), depth).params();
  return {codegen::Repeat{codegen::shared_index(depth - 1), values, std::move(body)}};
}

}  // namespace synapse::mappings
