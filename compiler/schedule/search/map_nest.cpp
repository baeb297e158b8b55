#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>

#include "compiler/schedule/nests/nest.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/tilearray/lowering/lower.h"
#include "support/error.h"

namespace synapse::loops {
namespace {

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

bool can_unroll(const Nest& nest, const Parallelism& parallelism, int loop) {
  const auto depends = [&](const auto& other) { return other.extent.coefficient(loop) != 0; };
  return !parallelism.carries[loop] && is_constant(nest.loops[loop].extent) &&
         nest.loops[loop].extent.constant > 1 && std::ranges::none_of(nest.loops, depends);
}

/// A nest with some of its loops unrolled.
struct Unrolled {
  std::vector<int> limits;  ///< By loop: about its factor.
  std::vector<int> factors;
  LoweredNest lowered;

  double work() const { return weight(lowered.program) * trip_count(lowered.program.loops); }
};

int copies(const std::vector<int>& factors) {
  return std::reduce(factors.begin(), factors.end(), 1, std::multiplies());
}

class Unroller {
 public:
  Unroller(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch)
      : kernel_(kernel), nest_(nest), arch_(arch) {}

  /// Nothing where the copies could not share a nest.
  std::optional<Unrolled> unroll(const std::vector<int>& limits) const try {
    std::vector<int> factors = limits;
    for (std::size_t loop = 0; loop < limits.size(); ++loop) {
      if (limits[loop] > 1)
        factors[loop] = fit_factor(nest_.loops[loop].extent.constant, limits[loop]);
    }
    return Unrolled{limits, factors, lower(kernel_, nest_, factors, arch_)};
  } catch (const UserError&) {
    return std::nullopt;
  }

  /// Each of `loops` doubled, first those whose copies share most. Only the best few loops stay in
  /// the list. None of this depends on the array's size, so a larger one tries the same shapes.
  std::vector<Unrolled> grow(const Unrolled& from, std::vector<int>& loops) const {
    std::multimap<double, std::pair<int, Unrolled>> by_work;
    for (int loop : loops) {
      if (from.factors[loop] >= nest_.loops[loop].extent.constant) continue;
      std::vector<int> limits = from.limits;
      limits[loop] *= 2;
      if (std::optional<Unrolled> next = unroll(limits))
        by_work.emplace(next->work(), std::pair(loop, *next));
    }
    loops.clear();
    std::vector<Unrolled> shapes;
    for (const auto& [work, choice] : by_work | std::views::take(kMostUnrolledLoops)) {
      loops.push_back(choice.first);
      shapes.push_back(choice.second);
    }
    std::ranges::sort(loops, std::greater());
    return shapes;
  }

  /// The lower bound on the steps for each source iteration.
  double pace(const Unrolled& unrolled) const try {
    return 1.0 * lower_bound(unrolled.lowered.program, arch_) / copies(unrolled.factors);
  } catch (const UserError&) {
    return std::numeric_limits<double>::infinity();
  }

  /// Replaces `best` where the unrolled nest is faster at its lower bound. Returns false where it
  /// does not map at that bound.
  bool improve(MappedNest& best, const Unrolled& unrolled, mapper::MapOptions options) const try {
    options.exact = false;
    options.max_ii = lower_bound(unrolled.lowered.program, arch_);
    if (options.max_ii * copies(best.unroll) >= best.mapped.mapping.ii * copies(unrolled.factors))
      return true;
    if (options.max_ii > arch_.control_words()) return false;
    best.mapped = mapper::map(unrolled.lowered.program, arch_, options);
    best.unroll = unrolled.factors;
    best.permutable = unrolled.lowered.parallelism.permutable;
    return true;
  } catch (const UserError&) {
    return false;
  }

 private:
  const ir::Kernel& kernel_;
  const Nest& nest_;
  const arch::Architecture& arch_;
};

/// Halfway between two shapes that differ in one loop.
std::vector<int> between(std::vector<int> limits, const std::vector<int>& larger) {
  std::ranges::transform(limits, larger, limits.begin(), [](int a, int b) { return (a + b) / 2; });
  return limits;
}

}  // namespace

MappedNest map_nest(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch,
                    const mapper::MapOptions& options) {
  const std::vector<int> rolled(nest.loops.size(), 1);
  const LoweredNest lowered = lower(kernel, nest, rolled, arch);
  MappedNest best{.mapped = mapper::map(lowered.program, arch, options),
                  .unroll = rolled,
                  .splittable = std::vector<bool>(nest.loops.size(), true),
                  .permutable = lowered.parallelism.permutable};
  if (!nest.may_unroll) return best;
  std::vector<int> loops;
  for (int loop = static_cast<int>(nest.loops.size()) - 1; loop >= nest.shared; --loop) {
    if (can_unroll(nest, lowered.parallelism, loop)) loops.push_back(loop);
  }
  const Unroller unroller(kernel, nest, arch);
  const int most = useful_factor(lowered.program, nest.shared, arch.main_memory());
  Unrolled current{rolled, rolled, lowered};
  for (int failures = 0; copies(current.limits) < most && failures < kMostFailures;) {
    const std::vector<Unrolled> shapes = unroller.grow(current, loops);
    if (shapes.empty()) break;
    const Unrolled& fastest = *std::ranges::min_element(
        shapes, {}, [&](const Unrolled& shape) { return unroller.pace(shape); });
    if (!unroller.improve(best, fastest, options)) {
      ++failures;
      if (const auto fewer = unroller.unroll(between(current.limits, fastest.limits)))
        unroller.improve(best, *fewer, options);
    }
    current = shapes.front();
  }
  return best;
}

}  // namespace synapse::loops
