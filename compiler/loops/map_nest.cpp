#include <algorithm>
#include <set>

#include "arch/error.h"
#include "compiler/loops/lower.h"
#include "compiler/loops/nest.h"

namespace synapse::loops {
namespace {

using tilearray::Program;

constexpr int kMaxUnroll = 16;

int lower_bound(const Program& program, const arch::Architecture& arch) {
  const mapper::Bounds bounds = mapper::lower_bounds(program, arch);
  return std::max(bounds.res_mii, bounds.rec_mii);
}

/// About the cycles that a program's nodes take to configure, which also measures their room.
double weight(const Program& program) {
  double sum = 0;
  for (const Node& node : program.nodes) {
    sum += node.kind == Node::Kind::Compute ? 3 : node.kind == Node::Kind::Store ? 8 : 6;
  }
  return sum;
}

/// About the cycles that main memory needs for `iterations` of the program.
double memory_cycles(const Program& program, double iterations, const arch::MainMemory& memory) {
  std::set<std::pair<int, Node::Kind>> transfers;
  for (const Node& node : program.nodes) {
    if (node.kind == Node::Kind::Load || node.update == Node::Update::Add) {
      transfers.emplace(node.stream.tensor, Node::Kind::Load);
    }
    if (node.kind == Node::Kind::Store) transfers.emplace(node.stream.tensor, node.kind);
  }
  double words = 0;
  for (const auto& [tensor, kind] : transfers) {
    const auto elements = static_cast<double>(ir::element_count(program.tensors[tensor].shape));
    words += std::min(elements, iterations);
  }
  return words * sizeof(std::uint32_t) / memory.bytes_per_cycle;
}

/// The power of two past which unrolling saves less than it costs to configure. It does not depend
/// on the array, so a larger one tries all that a smaller one does.
int useful_factor(const Program& program, int shared_loops, const arch::MainMemory& memory) {
  constexpr double kExposed =
      0.25;  // The first block's load and the last one's run overlap nothing.
  const double iterations = trip_count(program.loops, shared_loops);
  const double transfer = memory_cycles(program, iterations, memory);
  const auto cycles = [&](int factor) {
    const double compute = iterations / factor;
    return std::max(compute, transfer) + kExposed * std::min(compute, transfer) +
           factor * weight(program);
  };
  int factor = 1;
  while (factor < kMaxUnroll && cycles(2 * factor) < cycles(factor)) factor *= 2;
  return factor;
}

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
