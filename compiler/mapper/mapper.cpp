#include "compiler/mapper/mapper.h"

#include <algorithm>
#include <climits>
#include <utility>

#include "compiler/mapper/bounds.h"
#include "compiler/mapper/exact.h"
#include "compiler/mapper/heuristic.h"
#include "compiler/mapper/problem.h"
#include "compiler/mapper/reuse.h"
#include "compiler/mapper/verifier.h"
#include "support/error.h"

namespace synapse::mapper {
namespace {

using tilearray::Program;

/// The deepest control memory that a refusal looks at.
constexpr int kMostWordsToSuggest = 256;
constexpr int kMostUndecided = 2;
constexpr std::int64_t kHopsAtOneIi = 12'000'000;
constexpr std::int64_t kHopsForEachEdge = 1000;
constexpr int kHurry = 4;
constexpr const char* kRoutes = "the routes between its operations";

struct Found {
  int ii = 0;
  Solution solution;
};

/// Far above the bound, more slots rarely help.
int highest_useful_ii(int bound) { return 2 * bound + 16; }

/// Tries the first few values of II one by one, and then takes growing steps. An II that uses up
/// its budget is far from working, so the next is halfway to the last, and the one after the last.
std::optional<Found> search(const Graph& graph, const Fabric& fabric, int first, int last,
                            const MapOptions& options) {
  last = std::min(last, highest_useful_ii(first));
  bool has_jumped = false;
  for (int ii = first; ii <= last;) {
    Budget budget{kHopsAtOneIi + kHopsForEachEdge * std::ssize(graph.edges)};
    if (options.hurried) budget = {budget.hops / kHurry, budget.most_effort / kHurry};
    if (auto solution = search_heuristically(graph, fabric, ii, options.seed, budget)) {
      return Found{ii, std::move(*solution)};
    }
    int next = ii + 1 + (ii - first) / 4;
    if (budget.spent())
      next = std::exchange(has_jumped, true) ? last : std::max(next, (ii + last) / 2);
    ii = std::min(next, last) + (ii == last ? 1 : 0);
  }
  return std::nullopt;
}

/// Looks below the II that was found. Returns whether every II below the final one is refuted.
bool improve_exactly(const Graph& graph, const Fabric& fabric, int first, int last,
                     std::optional<Found>& found) {
  int undecided = 0;
  for (int ii = first; ii <= (found ? found->ii - 1 : last) && undecided < kMostUndecided; ++ii) {
    ExactResult result = search_exactly(graph, fabric, ii);
    if (result.solution) found = {ii, std::move(*result.solution)};
    undecided += !result.solution && !result.refuted;
  }
  return undecided == 0;
}

tl::unexpected<Refusal> explain_failure(const Program& program, const Graph& graph,
                                        const arch::Architecture& arch, const Limit& limit,
                                        const MapOptions& options) {
  const int words = arch.control_words();
  if (options.hurried || (options.max_ii > 0 && options.max_ii < words)) {
    return refuse("found no mapping of '{}' with an II of at most {}", program.name,
                  options.max_ii);
  }
  const std::string cause = limit.ii > words ? limit.cause : kRoutes;
  if (std::max(limit.ii, words + 1) > kMostWordsToSuggest) {
    return refuse("'{}' is too large for the array, because of {}; use more tiles, or split it",
                  program.name, cause);
  }
  arch::Description description = arch.description();
  description.control_words = kMostWordsToSuggest;
  const arch::Architecture deeper(std::move(description));
  if (const auto found =
          search(graph, Fabric(deeper), std::max(limit.ii, words + 1),
                 std::min(kMostWordsToSuggest, highest_useful_ii(limit.ii)), options)) {
    return refuse(
        "'{}' needs {} control words, because of {}, but ctrl_mem_items is {}; raise it to {}",
        program.name, found->ii, cause, words, found->ii);
  }
  return refuse(
      "found no mapping of '{}': its values do not fit in the links and registers; "
      "raise num_registers, or use more tiles or a topology with more links",
      program.name);
}

OrRefusal<Mapped> map_afresh(Program given, const arch::Architecture& arch,
                             const MapOptions& options) {
  const Fabric fabric(arch);
  OrRefusal<Problem> problem = pose_problem(std::move(given), fabric);
  if (!problem) return pass_on(problem);
  const OrRefusal<Limit> lowest = lowest_ii(*problem, fabric);
  if (!lowest) return pass_on(lowest);
  auto& [program, graph, bounds] = *problem;
  const Limit& limit = *lowest;
  const int last = std::min(options.max_ii > 0 ? options.max_ii : INT_MAX, arch.control_words());

  std::optional<Found> found = search(graph, fabric, limit.ii, last, options);
  const bool refuted = options.exact && improve_exactly(graph, fabric, limit.ii, last, found);
  if (!found) return explain_failure(program, graph, arch, limit, options);

  Mapped mapped{std::move(program), make_mapping(graph, found->ii, std::move(found->solution))};
  Mapping& mapping = mapped.mapping;
  mapping.optimal = refuted || mapping.ii == limit.ii;
  mapping.bounds = bounds;
  mapping.bounds.limit = mapping.ii == limit.ii ? limit.cause : kRoutes;
  if (options.exact && mapping.ii > limit.ii) {
    mapping.bounds.limit +=
        refuted ? "; the exact mode refuted a smaller II" : "; the exact mode could not decide";
  }
  if (const auto violation = find_violation(mapped, arch)) {
    throw InternalError("the mapping of '{}' is wrong: {}", mapped.program.name, *violation);
  }
  return mapped;
}

}  // namespace

OrRefusal<Bounds> try_lower_bounds(const Program& program, const arch::Architecture& arch) {
  return pose_problem(program, Fabric(arch)).map([](const Problem& problem) {
    return problem.bounds;
  });
}

OrRefusal<Mapped> try_map(Program program, const arch::Architecture& arch,
                          const MapOptions& options) {
  return MappingCache::try_find_or(map_afresh, std::move(program), arch, options);
}

Bounds lower_bounds(const Program& program, const arch::Architecture& arch) {
  return value_or_throw(try_lower_bounds(program, arch));
}

Mapped map(Program program, const arch::Architecture& arch, const MapOptions& options) {
  return value_or_throw(try_map(std::move(program), arch, options));
}

}  // namespace synapse::mapper
