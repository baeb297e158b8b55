#include "compiler/schedule/search/nest_search.h"

#include <algorithm>

#include "compiler/schedule/nests/reshape.h"
#include "compiler/schedule/search/alternatives.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/schedule/search/unrolling.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

using loops::Nest;

/// Past this, the edges of a box cost too little for a dataflow in it to lose.
constexpr double kLongRun = 20'000;

OrRefusal<ChosenNest> time_programs(const ir::Kernel& kernel, const Nest& nest,
                                    const Target& target) {
  OrRefusal<std::vector<NestProgram>> programs = alternatives(kernel, nest, target);
  if (!programs) return pass_on(programs);
  ChosenNest chosen{std::make_shared<const Nest>(nest), *programs,
                    fastest_blocks(kernel, nest, *programs, target)};
  if (!deserves_general_loop(*programs, chosen.alone, kernel, nest, target)) return chosen;
  const OrRefusal<std::vector<NestProgram>> general = map_general_loops(kernel, nest, target);
  if (!general) return chosen;
  std::ranges::copy(*general, std::back_inserter(chosen.programs));
  OrRefusal<TimedNest> timed = fastest_blocks(kernel, nest, *general, target);
  if (timed && (!chosen.alone || timed->cycles < chosen.alone->cycles))
    chosen.alone = std::move(timed);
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
  const auto lowered = loops::try_lower(kernel, nest, std::vector(nest.loops.size(), 1), arch);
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
  if (nest.keeps_order || !nest.may_unroll || !nest.unrolled.empty())
    return time_programs(kernel, nest, target);
  std::optional<ChosenNest> other;
  const auto challenge = [&](const Nest& loops) {
    OrRefusal<ChosenNest> rival = time_programs(kernel, loops, target);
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
  OrRefusal<ChosenNest> own = time_programs(kernel, nest, target);
  if (other && (!own || !own->alone || other->alone->cycles < own->alone->cycles))
    return *std::move(other);
  return own;
}

}  // namespace synapse::compiler
