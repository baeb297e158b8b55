#include "compiler/schedule/search/nest_search.h"

#include <algorithm>
#include <bit>

#include "compiler/mapper/retiming.h"
#include "compiler/schedule/nests/reshape.h"
#include "compiler/schedule/search/alternatives.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/schedule/search/estimate.h"
#include "compiler/schedule/search/unrolling.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

using loops::Nest;

/// Past this, the edges of a box cost too little for a dataflow in it to lose, and a wider search
/// is worth its time.
constexpr double kLongRun = 20'000;

void add_rivals(const ir::Kernel& kernel, const OrRefusal<std::vector<NestProgram>>& programs,
                const Target& target, ChosenNest& chosen) {
  if (!programs) return;
  std::ranges::copy(*programs, std::back_inserter(chosen.programs));
  const auto to_beat = chosen.alone ? std::optional(chosen.alone->cycles) : std::nullopt;
  OrRefusal<TimedNest> timed = fastest_blocks(kernel, *chosen.nest, *programs, target, to_beat);
  if (timed && (!to_beat || timed->cycles < *to_beat)) chosen.alone = std::move(timed);
}

/// A grid that mostly waits may be beaten by a part of it, which needs smaller blocks and takes
/// less to configure.
void try_smaller_grids(const ir::Kernel& kernel, const Target& target, ChosenNest& chosen) {
  constexpr double kSlowerWhenHalved = 3;
  const int longest = std::max(target.arch.rows(), target.arch.columns());
  NestProgram last = chosen.alone ? chosen.alone->program : chosen.programs[0];
  for (int side = static_cast<int>(std::bit_ceil<unsigned>(longest)) / 2; side > 1; side /= 2) {
    const auto fits = [&](const LoopOrigin& origin) {
      return origin.factor <= side * origin.parts;
    };
    if (std::ranges::all_of(last.origins, fits)) continue;
    if (chosen.alone &&
        kSlowerWhenHalved * Estimator(last, target.arch).least_busy() > chosen.alone->cycles)
      return;
    target.explain(chosen.nest->name, "on at most {0}x{0} tiles:", side);
    const OrRefusal<std::vector<NestProgram>> smaller =
        alternatives(kernel, *chosen.nest, target, side);
    if (!smaller || smaller->empty()) return;
    last = std::ranges::min(*smaller, {}, [&](const NestProgram& program) {
      return Estimator(program, target.arch).least_busy();
    });
    add_rivals(kernel, smaller, target, chosen);
  }
}

/// The search for a general loop follows the array's bounds, and the mapper has its luck. So what a
/// smaller array would run is timed too, wherever that array could be faster.
void try_corners(const ir::Kernel& kernel, const Target& target, ChosenNest& chosen) {
  constexpr int kLargestCorner = 16;
  constexpr int kSmallestCorner = 4;
  constexpr double kBusyShare = 0.4;
  const loops::Nest& nest = *chosen.nest;
  // Only on these is a corner sure to have tiles, and memory tiles, where the whole array has.
  const arch::Description& whole = target.arch.description();
  if (whole.memory_tiles == arch::MemoryTiles::Edges || whole.topology == arch::Topology::Ring ||
      std::ranges::count(whole.tile_overrides, false, &arch::TileOverride::exists) > 0)
    return;
  for (int side = kLargestCorner; side >= kSmallestCorner && chosen.alone; side /= 2) {
    if (side >= std::max(whole.columns, whole.rows)) continue;
    const NestProgram& best = chosen.alone->program;
    const double busy = Estimator(best, target.arch).least_busy();
    const arch::Architecture corner = mapper::corner_of(target.arch, side);
    const OrRefusal<int> ii = loops::least_ii(best.program(), corner);
    const double on_corner = ii ? busy * (*ii - 1) / best.mapped->mapping.ii : 0;
    if (busy < kBusyShare * chosen.alone->cycles || on_corner > chosen.alone->cycles) return;

    target.explain(nest.name, "on at most {0}x{0} tiles:", side);
    std::vector<NestProgram> moved;
    for (NestProgram& program :
         map_general_loops(kernel, nest, {corner, target.options}).value_or(moved)) {
      const auto is_same = [&](const NestProgram& known) {
        return known.mapped->mapping.ii <= program.mapped->mapping.ii &&
               std::ranges::equal(known.origins, program.origins, {}, &LoopOrigin::factor,
                                  &LoopOrigin::factor);
      };
      if (std::ranges::any_of(chosen.programs, is_same)) continue;
      OrRefusal<mapper::Mapped> mapped = mapper::transplant(*program.mapped, corner, target.arch);
      if (!mapped) continue;
      program.mapped = std::make_shared<const mapper::Mapped>(*std::move(mapped));
      moved.push_back(std::move(program));
    }
    add_rivals(kernel, moved, target, chosen);
  }
}

bool stalls_often(const TimedNest& timed, const arch::Architecture& arch) {
  constexpr double kFarOverEstimate = 1.4;
  const std::optional<Estimate> estimate = Estimator(timed.program, arch)(timed.shape);
  return estimate && timed.cycles > kFarOverEstimate * estimate->hoped;
}

OrRefusal<ChosenNest> time_programs(const ir::Kernel& kernel, const Nest& nest,
                                    const Target& target, std::optional<double> to_beat = {}) {
  OrRefusal<std::vector<NestProgram>> programs = alternatives(kernel, nest, target);
  if (!programs) return pass_on(programs);
  const bool is_dataflow = !programs->front().dataflow.empty();
  ChosenNest chosen{
      std::make_shared<const Nest>(nest), *programs,
      fastest_blocks(kernel, nest, *programs, target, is_dataflow ? std::nullopt : to_beat)};
  if (is_dataflow && target.options.blocks.empty() && (!target.options.is_brief || !chosen.alone))
    try_smaller_grids(kernel, target, chosen);
  if (deserves_general_loop(*programs, chosen.alone, kernel, nest, target))
    add_rivals(kernel, map_general_loops(kernel, nest, target), target, chosen);
  const bool is_unrolled_loop = chosen.alone && chosen.alone->program.dataflow.empty() &&
                                nest.unrolled.empty() &&
                                summary_of({chosen.alone->program}).unroll > 1;
  if (is_unrolled_loop && chosen.alone->cycles > kLongRun &&
      (!target.options.is_brief || stalls_often(*chosen.alone, target.arch)))
    try_corners(kernel, target, chosen);
  return chosen;
}

/// The nest with one more loop in the sequencer, if only that makes it a matrix product.
std::optional<Nest> as_repeated_product(const ir::Kernel& kernel, Nest nest) {
  if (std::ssize(nest.loops) < nest.shared + 4 ||
      loops::find_any_contraction(kernel, loops::in_box(nest)))
    return std::nullopt;
  ++nest.shared;
  nest = loops::in_box(nest);
  return loops::find_any_contraction(kernel, nest) ? std::optional(nest) : std::nullopt;
}

/// The longest loop that carries nothing, if the innermost makes each iteration wait for the last.
std::optional<int> better_innermost(const ir::Kernel& kernel, const Nest& nest,
                                    const arch::Architecture& arch) {
  const auto lowered = loops::NestLowering(kernel, nest, arch)(std::vector(nest.loops.size(), 1));
  const int inner = loops::fastest_loop(nest.loops);
  if (!lowered || inner < nest.shared || !lowered->parallelism.carries[inner]) return std::nullopt;
  const auto bounds = mapper::try_lower_bounds(lowered->program, arch);
  if (!bounds || std::max(bounds->rec_mii, loops::least_cycles(lowered->program, arch)) == 1)
    return std::nullopt;
  const std::vector<double> middle = loops::middle(nest.loops);
  std::optional<int> best;
  for (int loop = nest.shared; loop < inner; ++loop) {
    if (!lowered->parallelism.carries[loop] && middle[loop] > (best ? middle[*best] : 1))
      best = loop;
  }
  return best;
}

}  // namespace

ArraySchedule ChosenNest::in_own_blocks(int shared) const {
  ArraySchedule schedule = in_blocks(*nest, alone->program, alone->shape);
  schedule.tree = in_serial_loops(shared, nest->shared, std::move(schedule.tree));
  return schedule;
}

OrRefusal<ChosenNest> choose_loops(const ir::Kernel& kernel, const Nest& nest,
                                   const Target& target) {
  if (nest.keeps_order || !nest.may_unroll || !nest.unrolled.empty() ||
      (target.options.is_brief && std::ssize(nest.loops) >= 3 &&
       loops::find_contraction(kernel, nest)))
    return time_programs(kernel, nest, target);
  std::optional<ChosenNest> other;
  const auto to_beat = [&] { return other ? std::optional(other->alone->cycles) : std::nullopt; };
  const auto challenge = [&](const Nest& loops) {
    OrRefusal<ChosenNest> rival = time_programs(kernel, loops, target, to_beat());
    if (rival && rival->alone && (!other || rival->alone->cycles < other->alone->cycles))
      other = *std::move(rival);
  };
  const Nest boxed = loops::in_box(nest);
  if (const std::optional<Nest> product = as_repeated_product(kernel, nest)) {
    target.explain(nest.name, "with loop {} in the sequencer:", nest.loops[nest.shared].name);
    challenge(*product);
  } else if (boxed.hull) {
    target.explain(nest.name, "in the box around its triangle:");
    challenge(boxed);
  }
  const bool is_settled = other && !other->alone->program.dataflow.empty();
  if (is_settled && other->alone->cycles > kLongRun) return *std::move(other);
  if (const std::optional<int> loop = better_innermost(kernel, boxed, target.arch)) {
    target.explain(nest.name, "with loop {} innermost:", boxed.loops[*loop].name);
    challenge(loops::with_innermost(boxed, *loop));
  }
  if (other) target.explain(nest.name, "in its own loops:");
  OrRefusal<ChosenNest> own = time_programs(kernel, nest, target, to_beat());
  if (other && (!own || !own->alone || other->alone->cycles < own->alone->cycles))
    return *std::move(other);
  return own;
}

}  // namespace synapse::compiler
