#include "compiler/schedule/search/block_search.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "compiler/backend/array/streams.h"

namespace synapse::compiler {
namespace {

using codegen::ceil_div;
using Sizes = std::vector<std::int64_t>;

constexpr double kMostCombinations = 2500;
constexpr std::size_t kKept = 48;

/// Powers of two, which suit the banks, and sizes that cut the loop evenly; each of those is
/// about `ratio` times the next.
Sizes sizes_between(std::int64_t least, std::int64_t extent, double ratio) {
  std::set<std::int64_t> sizes = {std::min(least, extent), extent};
  for (auto size = static_cast<double>(extent); size > static_cast<double>(least);) {
    size = std::min(size / ratio, size - 1);
    sizes.insert(
        ceil_div(extent, ceil_div(extent, std::max(least, static_cast<std::int64_t>(size)))));
  }
  for (std::int64_t size = 1; size < extent; size *= ratio > 4 ? 4 : 2) sizes.insert(size);
  return {sizes.lower_bound(std::min(least, extent)), sizes.end()};
}

std::int64_t least_size(const NestProgram& lowered, const Sizes& extents, std::size_t loop) {
  if (!lowered.splittable[loop]) return extents[loop];
  if (loop + lowered.program().period_loops != extents.size()) return 1;
  const std::int64_t inner = std::accumulate(extents.begin() + loop + 1, extents.end(),
                                             std::int64_t{1}, std::multiplies());
  return ceil_div(lowered.mapped->mapping.min_period, inner);
}

std::vector<Sizes> size_choices(const NestProgram& lowered, const Sizes& extents,
                                const CompileOptions& options) {
  for (double ratio = options.exhaustive ? 1 : 1.1;; ratio *= 1.15) {
    std::vector<Sizes> choices;
    double combinations = 1;
    for (std::size_t loop = 0; loop < extents.size(); ++loop) {
      const std::int64_t least = std::min(least_size(lowered, extents, loop), extents[loop]);
      const auto fixed = options.blocks.find(lowered.program().loops[loop].name);
      if (fixed == options.blocks.end()) {
        choices.push_back(sizes_between(least, extents[loop], ratio));
      } else {
        choices.push_back({std::clamp(ceil_div(fixed->second, lowered.origins[loop].factor), least,
                                      extents[loop])});
      }
      combinations *= static_cast<double>(choices.back().size());
    }
    if (combinations <= kMostCombinations || ratio > 16) return choices;
  }
}

std::vector<std::vector<int>> order_choices(const NestProgram& lowered, const Estimator& estimator,
                                            const CompileOptions& options) {
  std::vector<int> order(estimator.extents().size());
  std::iota(order.begin(), order.end(), 0);
  if (!lowered.permutable) return {order};
  if (!options.order.empty()) {
    std::ranges::stable_sort(order, {}, [&](int loop) {
      return std::ranges::find(options.order, lowered.program().loops[loop].name) -
             options.order.begin();
    });
    return {order};
  }
  std::vector<std::vector<int>> orders = estimator.reuse_orders();
  if (options.exhaustive && order.size() <= 4) orders.clear();
  if (orders.empty()) {
    do {
      orders.push_back(order);
    } while (options.exhaustive && std::ranges::next_permutation(order).found);
  }
  return orders;
}

/// Whether the hardware has loops enough for a block, and the blocks keep an order that must stay.
bool is_legal(const NestProgram& lowered, const Sizes& extents, const Sizes& sizes) {
  int levels = 0;
  for (std::size_t loop = 0; loop < sizes.size(); ++loop) {
    if (!lowered.permutable && levels > 0 && sizes[loop] < extents[loop]) return false;
    // A triangular loop can be cut only where its extent is the same throughout a block.
    for (std::size_t outer = 0; outer < loop && sizes[loop] < extents[loop]; ++outer) {
      if (sizes[outer] > 1 && lowered.program().loops[loop].extent.coefficient(outer) != 0)
        return false;
    }
    levels += sizes[loop] > 1 ? 1 : 0;
  }
  return levels <= arch::kLoopLevels;
}

BlockShape make_tiling(const NestProgram& lowered, const Sizes& extents, const Sizes& sizes,
                       std::vector<int> order) {
  std::erase_if(order, [&](int loop) { return sizes[loop] == extents[loop]; });
  return {lowered.shared, sizes, std::move(order)};
}

/// Steps `at` like an odometer. With `skip`, the fastest digit's larger values are passed over.
bool advance(std::vector<std::size_t>& at, const std::vector<Sizes>& choices, bool skip) {
  if (skip && !at.empty()) at.back() = choices.back().size() - 1;
  for (std::size_t loop = at.size(); loop-- > 0;) {
    if (++at[loop] < choices[loop].size()) return true;
    at[loop] = 0;
  }
  return false;
}

/// The fastest by the estimate, and of the rest those with most to gain if their crowding proves
/// harmless.
std::vector<RankedShape> in_order_of_promise(std::vector<RankedShape> candidates, bool keeps_all) {
  std::vector<RankedShape*> order;
  order.reserve(candidates.size());
  for (RankedShape& candidate : candidates) order.push_back(&candidate);
  std::ranges::stable_sort(order, {}, [](const RankedShape* one) { return one->estimate.cycles; });
  if (!keeps_all && order.size() > 2 * kKept) {
    std::ranges::stable_sort(order.begin() + kKept, order.end(), {},
                             [](const RankedShape* one) { return one->estimate.hoped; });
    order.resize(2 * kKept);
  }
  std::vector<RankedShape> kept;
  kept.reserve(order.size());
  for (RankedShape* candidate : order) kept.push_back(std::move(*candidate));
  return kept;
}

}  // namespace

OrRefusal<std::vector<RankedShape>> rank_block_shapes(const NestProgram& lowered,
                                                      const arch::Architecture& arch,
                                                      const CompileOptions& options) {
  const Estimator estimator(lowered, arch);
  const Sizes& extents = estimator.extents();
  const std::vector<Sizes> choices = size_choices(lowered, extents, options);
  const std::vector<std::vector<int>> orders = order_choices(lowered, estimator, options);

  std::vector<RankedShape> candidates;
  std::optional<BlockShape> smallest;
  std::vector<std::size_t> at(extents.size());
  Sizes sizes(extents.size());
  bool too_large = false;
  do {
    for (std::size_t loop = 0; loop < at.size(); ++loop) sizes[loop] = choices[loop][at[loop]];
    too_large = false;
    if (!is_legal(lowered, extents, sizes)) continue;
    const auto first = std::ssize(candidates);
    for (const std::vector<int>& order : orders) {
      BlockShape tiling = make_tiling(lowered, extents, sizes, order);
      if (!smallest) smallest = tiling;
      if (std::ranges::find(candidates.begin() + first, candidates.end(), tiling,
                            &RankedShape::tiling) != candidates.end())
        continue;
      const std::optional<Estimate> estimate = estimator(tiling);
      too_large = !estimate;
      if (too_large) break;
      candidates.push_back({std::move(tiling), *estimate});
    }
  } while (advance(at, choices, too_large));

  if (!smallest) {
    return refuse(
        "{} cannot be cut into those blocks: its dependences allow a block of a loop only where "
        "the loops around it have blocks of 1, and a launch runs at most {} loops",
        lowered.program().name, arch::kLoopLevels);
  }
  candidates = in_order_of_promise(std::move(candidates), options.exhaustive);
  // Estimates take no account of a footprint that shifts, so these are the last resort.
  if (std::ranges::find(candidates, *smallest, &RankedShape::tiling) == candidates.end()) {
    candidates.push_back(
        {*smallest, estimator(*smallest).value_or(Estimate{kNoEstimate, kNoEstimate})});
  }
  return candidates;
}

}  // namespace synapse::compiler
