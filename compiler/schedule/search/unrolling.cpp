#include "compiler/schedule/search/unrolling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>

#include "compiler/schedule/search/cost.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

using Factors = std::vector<int>;  ///< By loop.

constexpr int kMostUnrolledLoops = 3;
/// A mapping that fails takes far longer than one that succeeds.
constexpr int kMostFailures = 2;

/// A factor of at most `limit` that leaves little or no remainder.
int fit_factor(std::int64_t extent, int limit) {
  for (int factor = limit; 4 * factor >= 3 * limit; --factor) {
    if (extent % factor == 0) return factor;
  }
  const std::int64_t trips = (extent + limit - 1) / limit;
  return static_cast<int>((extent + trips - 1) / trips);
}

int copies(const Factors& factors) {
  return std::reduce(factors.begin(), factors.end(), 1, std::multiplies());
}

/// Halfway between two shapes that differ in one loop.
Factors between(Factors limits, const Factors& larger) {
  std::ranges::transform(limits, larger, limits.begin(), [](int a, int b) { return (a + b) / 2; });
  return limits;
}

/// Why the loop cannot be unrolled, whatever it carries.
std::optional<std::string> wrong_shape(const loops::Nest& nest, int loop) {
  const auto depends = [&](const auto& other) { return other.extent.coefficient(loop) != 0; };
  if (loop < nest.shared) return "the sequencer runs it, around whole launches";
  if (!is_constant(nest.loops[loop].extent)) return "its extent changes with an outer loop";
  const auto inner = std::ranges::find_if(nest.loops, depends);
  if (inner != nest.loops.end()) return "it sets the extent of loop " + inner->name;
  return std::nullopt;
}

/// A nest with some of its loops unrolled.
struct Unrolled {
  Factors limits;  ///< About its factors.
  Factors factors;
  loops::LoweredNest lowered;

  double work() const {
    return loops::weight(lowered.program) * loops::trip_count(lowered.program.loops);
  }
};

class Unroller {
 public:
  Unroller(const ir::Kernel& kernel, const loops::Nest& nest, const Target& target)
      : kernel_(kernel), nest_(nest), target_(target) {}

  OrRefusal<NestProgram> run() {
    OrRefusal<Unrolled> start = unroll(Factors(nest_.loops.size(), 1));
    if (start && !nest_.unrolled.empty()) start = unroll_as_told(start->lowered.parallelism);
    if (!start) return pass_on(start);
    const OrRefusal<void> mapped = adopt(*start, target_.options.mapper);
    if (!mapped) return pass_on(mapped);
    target_.explain(nest_.name, "general loop, {}: II {}", describe(factors_),
                    best_.mapped->mapping.ii);
    if (nest_.may_unroll && nest_.unrolled.empty()) search(*start);

    for (int loop = 0; loop < std::ssize(factors_); ++loop)
      best_.origins.push_back({loop, factors_[loop]});
    best_.splittable.assign(factors_.size(), true);
    best_.shared = nest_.shared;
    best_.source = nest_.statements.back().source;
    if (nest_.regroups_sums)
      best_.regrouped = kernel_.buffers[nest_.statements[0].target.buffer].name;
    return best_;
  }

 private:
  std::string describe(const Factors& factors) const {
    std::vector<std::string> parts;
    for (std::size_t loop = 0; loop < factors.size(); ++loop) {
      if (factors[loop] > 1)
        parts.push_back(fmt::format("{} by {}", nest_.loops[loop].name, factors[loop]));
    }
    return parts.empty() ? "not unrolled" : fmt::format("unrolled {}", fmt::join(parts, " and "));
  }

  OrRefusal<Unrolled> unroll(const Factors& limits) const {
    Factors factors = limits;
    for (std::size_t loop = 0; loop < limits.size(); ++loop) {
      if (limits[loop] > 1)
        factors[loop] = fit_factor(nest_.loops[loop].extent.constant, limits[loop]);
    }
    return loops::try_lower(kernel_, nest_, factors, target_.arch)
        .map([&](loops::LoweredNest lowered) {
          return Unrolled{limits, factors, std::move(lowered)};
        });
  }

  /// The innermost loops keep their order when they are unrolled, so those may carry a dependence.
  OrRefusal<Unrolled> unroll_as_told(const loops::Parallelism& parallelism) const {
    Factors factors(nest_.loops.size(), 1);
    bool innermost = true;
    for (int loop = static_cast<int>(factors.size()) - 1; loop >= 0; --loop) {
      const auto& [name, extent] = nest_.loops[loop];
      innermost = innermost && nest_.unrolled.contains(name);
      if (!nest_.unrolled.contains(name)) continue;
      std::optional<std::string> obstacle = wrong_shape(nest_, loop);
      if (!obstacle && !innermost && parallelism.carries[loop])
        obstacle = parallelism.conflicts[loop];
      if (obstacle)
        return refuse("loop {} of {} cannot be unrolled: {}", name, nest_.name, *obstacle);
      factors[loop] = static_cast<int>(extent.constant);
    }
    return unroll(factors);
  }

  OrRefusal<void> adopt(const Unrolled& unrolled, const mapper::MapOptions& options) {
    return mapper::try_map(unrolled.lowered.program, target_.arch, options)
        .map([&](mapper::Mapped mapped) {
          best_.mapped = std::make_shared<const mapper::Mapped>(std::move(mapped));
          best_.permutable = unrolled.lowered.parallelism.permutable && !nest_.keeps_order;
          factors_ = unrolled.factors;
        });
  }

  /// Innermost first.
  std::vector<int> free_loops(const loops::Parallelism& parallelism) const {
    std::vector<int> found;
    for (int loop = static_cast<int>(nest_.loops.size()) - 1; loop >= 0; --loop) {
      if (nest_.loops[loop].extent == tilearray::Affine{1}) continue;
      std::optional<std::string> obstacle = wrong_shape(nest_, loop);
      if (!obstacle && parallelism.carries[loop]) obstacle = parallelism.conflicts[loop];
      if (obstacle) {
        target_.explain(nest_.name, "loop {} is not unrolled: {}", nest_.loops[loop].name,
                        *obstacle);
      } else {
        found.push_back(loop);
      }
    }
    return found;
  }

  void search(Unrolled current) {
    const std::vector<int> free = free_loops(current.lowered.parallelism);
    std::vector<int> growing = free;
    const int most =
        loops::useful_factor(current.lowered.program, nest_.shared, target_.arch.main_memory(),
                             cycles(current.lowered.program, 1));
    for (int failures = 0; copies(current.limits) < most && failures < kMostFailures;) {
      const std::vector<Unrolled> shapes = grow(current, growing);
      if (shapes.empty()) break;
      const Unrolled& fastest =
          *std::ranges::min_element(shapes, {}, [&](const Unrolled& shape) { return pace(shape); });
      if (!improve(fastest)) {
        ++failures;
        if (const auto fewer = unroll(between(current.limits, fastest.limits))) improve(*fewer);
      }
      current = shapes.front();
    }
    for (int loop : free) {
      if (factors_[loop] > 1) continue;
      target_.explain(nest_.name, "loop {} is not unrolled: {}", nest_.loops[loop].name,
                      most == 1              ? "a copy takes longer to configure than it saves"
                      : copies(factors_) > 1 ? "the copies of other loops gain more"
                                             : "no unrolled form was faster");
    }
  }

  /// Each of `growing` doubled, first those whose copies share most. Only the best few loops stay
  /// in the list. None of this depends on the array's size, so a larger one tries the same shapes.
  std::vector<Unrolled> grow(const Unrolled& from, std::vector<int>& growing) const {
    std::multimap<double, std::pair<int, Unrolled>> by_work;
    for (int loop : growing) {
      if (from.factors[loop] >= nest_.loops[loop].extent.constant) continue;
      Factors limits = from.limits;
      limits[loop] *= 2;
      if (const OrRefusal<Unrolled> next = unroll(limits)) {
        by_work.emplace(next->work(), std::pair(loop, *next));
      } else {
        target_.explain(nest_.name, "general loop, {}: refused: {}", describe(limits),
                        next.error().reason);
      }
    }
    growing.clear();
    std::vector<Unrolled> shapes;
    for (const auto& [work, choice] : by_work | std::views::take(kMostUnrolledLoops)) {
      growing.push_back(choice.first);
      shapes.push_back(choice.second);
    }
    std::ranges::sort(growing, std::greater());
    return shapes;
  }

  int cycles(const tilearray::Program& program, int ii) const {
    return std::max(ii, loops::least_cycles(program, target_.arch));
  }

  /// The lower bound on the cycles for each source iteration.
  double pace(const Unrolled& unrolled) const {
    const OrRefusal<int> ii = loops::least_ii(unrolled.lowered.program, target_.arch);
    return ii ? 1.0 * cycles(unrolled.lowered.program, *ii) / copies(unrolled.factors)
              : std::numeric_limits<double>::infinity();
  }

  /// Takes the unrolled nest where it is faster at its lower bound. Returns false where it does not
  /// map at that bound.
  bool improve(const Unrolled& unrolled) {
    const OrRefusal<std::string> outcome =
        loops::least_ii(unrolled.lowered.program, target_.arch)
            .and_then([&](int ii) -> OrRefusal<std::string> {
              const int least = cycles(unrolled.lowered.program, ii);
              const int so_far = cycles(best_.program(), best_.mapped->mapping.ii);
              if (least * copies(factors_) >= so_far * copies(unrolled.factors))
                return fmt::format("II {} at least, which is no faster", ii);
              if (ii > target_.arch.control_words())
                return refuse("it needs {} control words, and a tile has {}", ii,
                              target_.arch.control_words());
              return adopt(unrolled, {.seed = target_.options.mapper.seed, .max_ii = least})
                  .map([&] { return fmt::format("II {}", best_.mapped->mapping.ii); });
            });
    target_.explain(nest_.name, "general loop, {}: {}", describe(unrolled.factors),
                    outcome ? *outcome : "refused: " + outcome.error().reason);
    return outcome.has_value();
  }

  const ir::Kernel& kernel_;
  const loops::Nest& nest_;
  const Target& target_;
  NestProgram best_;
  Factors factors_;  ///< Of `best_`.
};

}  // namespace

OrRefusal<NestProgram> map_general_loop(const ir::Kernel& kernel, const loops::Nest& nest,
                                        const Target& target) {
  return Unroller(kernel, nest, target).run();
}

}  // namespace synapse::compiler
