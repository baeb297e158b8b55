#include <algorithm>

#include "arch/error.h"
#include "compiler/loops/cost.h"
#include "compiler/loops/lower.h"
#include "compiler/loops/nest.h"

namespace synapse::loops {
namespace {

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

class Unroller {
 public:
  Unroller(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch)
      : kernel_(kernel), nest_(nest), arch_(arch) {}

  std::vector<int> factors(int loop, int limit) const {
    std::vector<int> unroll(nest_.loops.size(), 1);
    unroll[loop] = fit_factor(nest_.loops[loop].extent.constant, limit);
    return unroll;
  }

  /// The loop that unrolls furthest, and of those the one whose copies share most.
  std::optional<int> choose_loop(const Parallelism& parallelism, int limit) const {
    std::optional<int> best;
    std::pair<int, double> best_score;
    for (int loop = static_cast<int>(nest_.loops.size()) - 1; loop >= nest_.shared; --loop) {
      if (!can_unroll(nest_, parallelism, loop)) continue;
      const int reach = factors(loop, limit)[loop];
      if (best && reach < best_score.first) continue;
      const std::vector<int> unroll = factors(loop, 2);
      const std::pair score(reach, -weight(lower(kernel_, nest_, unroll, arch_).program));
      if (best && score <= best_score) continue;
      best = loop;
      best_score = score;
    }
    return best;
  }

  /// Replaces `best` where the unrolled nest maps at its lower bound, and that is faster.
  void try_factor(int loop, int limit, mapper::MapOptions options, MappedNest& best) const {
    const std::vector<int> unroll = factors(loop, limit);
    const Lowered lowered = lower(kernel_, nest_, unroll, arch_);
    options.exact = false;
    options.max_ii = lower_bound(lowered.program, arch_);
    if (options.max_ii * best.unroll[loop] >= best.mapped.mapping.ii * unroll[loop]) return;
    best.mapped = mapper::map(lowered.program, arch_, options);
    best.unroll = unroll;
    best.permutable = lowered.parallelism.permutable;
  }

 private:
  const ir::Kernel& kernel_;
  const Nest& nest_;
  const arch::Architecture& arch_;
};

}  // namespace

MappedNest map_nest(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch,
                    const mapper::MapOptions& options) {
  const std::vector<int> rolled(nest.loops.size(), 1);
  const Lowered lowered = lower(kernel, nest, rolled, arch);
  MappedNest best{.mapped = mapper::map(lowered.program, arch, options),
                  .unroll = rolled,
                  .splittable = std::vector<bool>(nest.loops.size(), true),
                  .permutable = lowered.parallelism.permutable};
  const int most = useful_factor(lowered.program, nest.shared, arch.main_memory());
  if (most == 1) return best;
  const Unroller unroller(kernel, nest, arch);
  try {
    const std::optional<int> loop = unroller.choose_loop(lowered.parallelism, most);
    for (int limit = 2; loop && limit <= most; limit *= 2) {
      unroller.try_factor(*loop, limit, options, best);
    }
  } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): the array is full; `best` stands.
  }
  return best;
}

}  // namespace synapse::loops
