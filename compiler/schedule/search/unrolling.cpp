#include "compiler/schedule/search/unrolling.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <ranges>

#include "compiler/backend/array/streams.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

using Factors = std::vector<int>;  ///< By loop.

constexpr int kMostUnrolledLoops = 3;
/// A mapping that fails takes far longer than one that succeeds.
constexpr std::size_t kMostWasted = 250;
/// More copies must promise to take less than this share of the time.
constexpr double kWorthCopies = 0.97;
/// The model is rough for a short nest, so a small program that comes near is timed too.
constexpr double kWorthATrial = 1.05;
constexpr double kShortNest = 1000;
constexpr std::size_t kFewNodes = 48;
constexpr double kWorthASlowerIi = 0.9;
constexpr int kMostSpareSteps = 2;
constexpr int kFullArray = 4;
/// Doublings that promise nothing, after which the search ends.
constexpr int kMostIdleSteps = 2;
/// The model knows no bank conflicts, so the runners-up are kept too.
constexpr std::size_t kMostPrograms = 3;
/// From here on, lowering takes too long to try each loop in turn.
constexpr int kManyCopies = 8;
/// The placer checks a program's recurrences at each move: its nodes times its orderings.
constexpr std::size_t kMostChecks = 12'000;
constexpr std::size_t kOrderingWeight = 4;
constexpr int kLargestWindow = 27;
/// The mapper's time grows faster than a program does.
constexpr std::size_t kMostNodes = 320;

/// A factor of at most `limit` that leaves little or no remainder.
int fit_factor(std::int64_t extent, int limit) {
  constexpr int kManyTrips = 16;
  for (int factor = limit; 4 * factor >= 3 * limit && extent < kManyTrips * limit; --factor) {
    if (extent % factor == 0) return factor;
  }
  const std::int64_t trips = (extent + limit - 1) / limit;
  return trips >= kManyTrips ? limit : static_cast<int>((extent + trips - 1) / trips);
}

int copies(const Factors& factors) {
  return std::reduce(factors.begin(), factors.end(), 1, std::multiplies());
}

std::int64_t most_iterations(const loops::Nest& nest, int loop) {
  return tilearray::value_range(nest.loops[loop].extent, nest.loops).high;
}

/// Why the loop cannot be unrolled, whatever it carries.
std::optional<std::string> wrong_shape(const loops::Nest& nest, int loop) {
  const auto depends = [&](const auto& other) { return other.extent.coefficient(loop) != 0; };
  if (loop < nest.shared) return "the sequencer runs it, around whole launches";
  if (std::ssize(nest.loops[loop].extent.coefficients) > nest.shared)
    return "its extent changes with an outer loop";
  const auto inner = std::ranges::find_if(nest.loops, depends);
  if (inner != nest.loops.end()) return "it sets the extent of loop " + inner->name;
  return std::nullopt;
}

/// How many nodes another copy of the loop would repeat, at most.
std::ptrdiff_t nodes_moving_with(const tilearray::Program& program, int loop) {
  std::vector<bool> moves;
  for (const tilearray::Node& node : program.nodes) {
    const auto is_moving = [&](const tilearray::Operand& operand) {
      return operand.kind == tilearray::Operand::Kind::Value &&
             index(operand.node) < std::ssize(moves) && moves[index(operand.node)];
    };
    moves.push_back(codegen::uses_loop(node.stream, loop) ||
                    std::ranges::any_of(node.operands, is_moving));
  }
  return std::ranges::count(moves, true);
}

/// A nest with some of its loops unrolled.
struct Unrolled {
  Factors limits;  ///< About its factors.
  Factors factors;
  loops::LoweredNest lowered;
  OrRefusal<int> least_ii;
  double cycles = 0;  ///< About those of a launch, at that II.

  double work() const { return loops::weight(lowered.program) / copies(factors); }
};

class Unroller {
 public:
  Unroller(const ir::Kernel& kernel, const loops::Nest& nest, const Target& target)
      : kernel_(kernel), nest_(nest), target_(target) {}

  OrRefusal<std::vector<NestProgram>> run() {
    OrRefusal<Unrolled> start = unroll(Factors(nest_.loops.size(), 1));
    if (start && !nest_.unrolled.empty()) start = unroll_as_told(start->lowered.parallelism);
    if (!start) return pass_on(start);
    mapper::MapOptions options = target_.options.mapper;
    if (target_.is_flattened(nest_))
      options = {.seed = options.seed, .max_ii = target_.arch.control_words(), .hurried = true};
    const OrRefusal<int> ii = adopt(*start, options);
    if (!ii) return pass_on(ii);
    target_.explain(nest_.name, "general loop, {}: II {}", describe(start->factors), *ii);
    if (nest_.may_unroll && nest_.unrolled.empty()) {
      if (const std::optional<Unrolled> window = unroll_window(*start)) {
        improve(*window);
        search(*window);
        wasted_ = 0;
      }
      search(*start);
      explain_unused(start->lowered.parallelism);
    }

    std::vector<NestProgram> programs;
    std::ranges::copy(found_ | std::views::values | std::views::take(kMostPrograms),
                      std::back_inserter(programs));
    return programs;
  }

 private:
  double least_cycles() const { return found_.begin()->first; }
  const NestProgram& best() const { return found_.begin()->second; }

  std::string describe(const Factors& factors) const {
    std::vector<std::string> parts;
    for (std::size_t loop = 0; loop < factors.size(); ++loop) {
      if (factors[loop] > 1)
        parts.push_back(fmt::format("{} by {}", nest_.loops[loop].name, factors[loop]));
    }
    return parts.empty() ? "not unrolled" : fmt::format("unrolled {}", fmt::join(parts, " and "));
  }

  double cycles_at(const Unrolled& unrolled, int ii) const {
    // A brief search does not time enough programs to find out which of them stall.
    const tilearray::Program& program = unrolled.lowered.program;
    const bool stalls =
        target_.options.is_brief && loops::crowds_banks(program, std::max(ii, 1), target_.arch);
    return loops::launch_cycles(kernel_, nest_, unrolled.factors, program, stalls ? 2 * ii : ii,
                                target_.arch);
  }

  OrRefusal<Unrolled> unroll(const Factors& limits) const {
    Factors factors = limits;
    for (int loop = 0; loop < std::ssize(limits); ++loop) {
      if (limits[loop] > 1) factors[loop] = fit_factor(most_iterations(nest_, loop), limits[loop]);
    }
    return lower_(factors).map([&](loops::LoweredNest lowered) {
      const OrRefusal<int> ii = loops::least_ii(lowered.program, target_.arch);
      Unrolled result{limits, factors, std::move(lowered), ii};
      result.cycles = ii ? cycles_at(result, *ii) : std::numeric_limits<double>::infinity();
      return result;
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
      if (!obstacle && !is_constant(extent)) obstacle = "its extent changes with an outer loop";
      if (!obstacle && !innermost && parallelism.carries[loop])
        obstacle = parallelism.conflicts[loop];
      if (obstacle)
        return refuse("loop {} of {} cannot be unrolled: {}", name, nest_.name, *obstacle);
      factors[loop] = static_cast<int>(extent.constant);
    }
    return unroll(factors);
  }

  /// With the innermost loops unrolled whole, if they are short and carry a dependence, as the
  /// window of a filter does. What they carry then passes from tile to tile.
  std::optional<Unrolled> unroll_window(const Unrolled& start) const {
    Factors factors(nest_.loops.size(), 1);
    int loop = loops::fastest_loop(nest_.loops);
    for (; loop >= 0 && start.lowered.parallelism.carries[loop]; --loop) {
      if (wrong_shape(nest_, loop) || !is_constant(nest_.loops[loop].extent) ||
          copies(factors) * most_iterations(nest_, loop) > kLargestWindow)
        return std::nullopt;
      factors[loop] = static_cast<int>(most_iterations(nest_, loop));
    }
    if (loop < nest_.shared || copies(factors) == 1) return std::nullopt;
    OrRefusal<Unrolled> window = unroll(factors);
    return window ? std::optional(*std::move(window)) : std::nullopt;
  }

  /// Gives the II that it mapped at.
  OrRefusal<int> adopt(const Unrolled& unrolled, const mapper::MapOptions& options) {
    OrRefusal<mapper::Mapped> mapped =
        mapper::try_map(unrolled.lowered.program, target_.arch, options);
    if (!mapped) return pass_on(mapped);
    const int ii = mapped->mapping.ii;
    NestProgram program{.mapped = std::make_shared<const mapper::Mapped>(*std::move(mapped)),
                        .splittable = std::vector(unrolled.factors.size(), true),
                        .permutable = unrolled.lowered.parallelism.permutable && !nest_.keeps_order,
                        .shared = nest_.shared,
                        .source = nest_.statements.back().source};
    bool is_boxed = nest_.hull.has_value();
    for (int loop = 0; loop < std::ssize(unrolled.factors); ++loop) {
      program.origins.push_back({loop, unrolled.factors[loop]});
      program.splittable[loop] =
          most_iterations(nest_, loop) < ir::kOpenTrips || loop < nest_.shared;
      is_boxed |= unrolled.factors[loop] > 1 && !is_constant(nest_.loops[loop].extent);
    }
    if (is_boxed) confine(program, nest_.hull.value_or(tilearray::iterations(nest_.loops)));
    confine_to_open_loops(program, nest_);
    if (nest_.regroups_sums)
      program.regrouped = kernel_.buffers[nest_.statements[0].target.buffer].name;
    found_.emplace(cycles_at(unrolled, ii), std::move(program));
    return ii;
  }

  std::optional<std::string> obstacle(const loops::Parallelism& parallelism, int loop) const {
    if (auto shape = wrong_shape(nest_, loop)) return shape;
    const bool is_wavefront = loop == loops::fastest_loop(nest_.loops) && parallelism.wavefront;
    if (parallelism.carries[loop] && !is_wavefront) return parallelism.conflicts[loop];
    return std::nullopt;
  }

  void explain_unused(const loops::Parallelism& parallelism) const {
    const bool is_unrolled = std::ranges::any_of(
        best().origins, [](const LoopOrigin& origin) { return origin.factor > 1; });
    for (int loop = static_cast<int>(nest_.loops.size()) - 1; loop >= 0; --loop) {
      if (best().origins[loop].factor > 1 || nest_.loops[loop].extent == tilearray::Affine{1})
        continue;
      target_.explain(
          nest_.name, "loop {} is not unrolled: {}", nest_.loops[loop].name,
          obstacle(parallelism, loop)
              .value_or(is_unrolled ? "the copies of other loops gain more"
                                    : "a copy takes longer to configure than it saves"));
    }
  }

  void search(Unrolled current) {
    std::vector<int> growing;
    for (int loop = static_cast<int>(nest_.loops.size()) - 1; loop >= 0; --loop) {
      if (!obstacle(current.lowered.parallelism, loop)) growing.push_back(loop);
    }
    double least = current.cycles;
    for (int idle = 0; idle < kMostIdleSteps && wasted_ < kMostWasted && may_gain(current);) {
      std::vector<Unrolled> shapes = grow(current, growing);
      if (shapes.empty()) break;
      const Unrolled& fastest = *std::ranges::min_element(shapes, {}, &Unrolled::cycles);
      const std::optional<Unrolled> fewer = trim(current, fastest);
      const bool has_gained = fewer && improve(*fewer);
      const std::size_t wasted = wasted_;
      if (!improve(fastest) && !has_gained && wasted_ > wasted && wasted_ < kMostWasted) {
        const OrRefusal<Unrolled> halfway = unroll(between(current.limits, fastest.limits));
        if (halfway && halfway->factors != current.factors) improve(*halfway);
      }
      const double promised = std::min(fastest.cycles, fewer ? fewer->cycles : fastest.cycles);
      idle = promised < kWorthCopies * least ? 0 : idle + 1;
      least = std::min(least, promised);
      // A full array gains little from filling its last slots.
      if (fastest.least_ii.value_or(kFullArray) >= kFullArray && idle > 0) break;
      current = std::move(shapes.front());
    }
  }

  /// Whether any number of copies could be faster, were they free to configure.
  bool may_gain(Unrolled unrolled) const {
    for (int loop = nest_.shared; loop < std::ssize(nest_.loops); ++loop) {
      if (!obstacle(unrolled.lowered.parallelism, loop))
        unrolled.factors[loop] = static_cast<int>(most_iterations(nest_, loop));
    }
    return cycles_at(unrolled, 1) < kWorthCopies * least_cycles();
  }

  /// Halfway between two shapes that differ in one loop.
  static Factors between(Factors limits, const Factors& larger) {
    std::ranges::transform(limits, larger, limits.begin(),
                           [](int a, int b) { return (a + b) / 2; });
    return limits;
  }

  /// The most copies between the two that take a step less than `large`, if that is faster.
  std::optional<Unrolled> trim(const Unrolled& small, const Unrolled& large) const {
    if (!small.least_ii || !large.least_ii || *large.least_ii == *small.least_ii ||
        *large.least_ii > kFullArray ||
        cycles_at(large, *large.least_ii - 1) >= kWorthCopies * least_cycles())
      return std::nullopt;
    std::optional<Unrolled> found;
    Factors low = small.limits;
    Factors high = large.limits;
    for (Factors limits = between(low, high); limits != low; limits = between(low, high)) {
      OrRefusal<Unrolled> shape = unroll(limits);
      const bool fits = shape && shape->least_ii && *shape->least_ii < *large.least_ii;
      (fits ? low : high) = limits;
      if (fits) found = *std::move(shape);
    }
    return found && found->cycles < large.cycles ? found : std::nullopt;
  }

  /// Each of `growing` doubled, first those whose copies share most. Only the best few loops stay
  /// in the list. None of this depends on the array's size, so a larger one tries the same shapes.
  std::vector<Unrolled> grow(const Unrolled& from, std::vector<int>& growing) const {
    if (2 * from.lowered.program.nodes.size() > kMostNodes) return {};
    std::multimap<double, std::pair<int, Unrolled>> by_work;
    std::erase_if(growing,
                  [&](int loop) { return from.factors[loop] >= most_iterations(nest_, loop); });
    std::vector<int> tried = growing;
    if (copies(from.factors) >= kManyCopies && !tried.empty()) {
      const auto growth = [&](int loop) { return nodes_moving_with(from.lowered.program, loop); };
      tried = {std::ranges::min(growing, {}, growth)};
    }
    for (int loop : tried) {
      Factors limits = from.limits;
      limits[loop] *= 2;
      if (const OrRefusal<Unrolled> next = unroll(limits)) {
        by_work.emplace(next->work(), std::pair(loop, *next));
      } else {
        target_.explain(nest_.name, "general loop, {}: refused: {}", describe(limits),
                        next.error().reason);
      }
    }
    std::erase_if(growing, [&](int loop) { return std::ranges::count(tried, loop) > 0; });
    std::vector<Unrolled> shapes;
    for (const auto& [work, choice] : by_work | std::views::take(kMostUnrolledLoops)) {
      growing.push_back(choice.first);
      shapes.push_back(choice.second);
    }
    std::ranges::sort(growing, std::greater());
    return shapes;
  }

  /// Takes the unrolled nest if it promises to be faster, and maps at an II that keeps the promise.
  bool improve(const Unrolled& unrolled) {
    const std::size_t known = found_.size();
    const tilearray::Program& program = unrolled.lowered.program;
    const OrRefusal<std::string> outcome =
        unrolled.least_ii.and_then([&](int ii) -> OrRefusal<std::string> {
          const bool is_cheap = least_cycles() < kShortNest && program.nodes.size() <= kFewNodes;
          if (unrolled.cycles >= (is_cheap ? kWorthATrial : kWorthCopies) * least_cycles())
            return fmt::format("II {} at least, which is no faster", ii);
          if (ii > target_.arch.control_words())
            return refuse("it needs {} control words, and a tile has {}", ii,
                          target_.arch.control_words());
          if (program.nodes.size() * program.orderings.size() > kMostChecks)
            return refuse("it has too many dependences to place");
          int most = std::max(ii, loops::least_cycles(unrolled.lowered.program, target_.arch));
          while (most < ii + kMostSpareSteps &&
                 cycles_at(unrolled, most + 1) < kWorthASlowerIi * least_cycles())
            ++most;
          return adopt(unrolled,
                       {.seed = target_.options.mapper.seed, .max_ii = most, .hurried = true})
              .map([](int mapped) { return fmt::format("II {}", mapped); });
        });
    target_.explain(nest_.name, "general loop, {}: {}", describe(unrolled.factors),
                    outcome ? *outcome : "refused: " + outcome.error().reason);
    if (!outcome) wasted_ += program.nodes.size() + kOrderingWeight * program.orderings.size();
    return found_.size() > known;
  }

  const ir::Kernel& kernel_;
  const loops::Nest& nest_;
  const Target& target_;
  loops::NestLowering lower_{kernel_, nest_, target_.arch};
  std::multimap<double, NestProgram> found_;  ///< By their cycles in the model.
  std::size_t wasted_ = 0;                    ///< The size of the programs that did not map.
};

}  // namespace

OrRefusal<std::vector<NestProgram>> map_general_loops(const ir::Kernel& kernel,
                                                      const loops::Nest& nest,
                                                      const Target& target) {
  return Unroller(kernel, nest, target).run();
}

OrRefusal<NestProgram> map_general_loop(const ir::Kernel& kernel, const loops::Nest& nest,
                                        const Target& target) {
  return map_general_loops(kernel, nest, target).map([](std::vector<NestProgram> programs) {
    return std::move(programs.front());
  });
}

}  // namespace synapse::compiler
