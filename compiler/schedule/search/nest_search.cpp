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

OrRefusal<ChosenNest> time_programs(const ir::Kernel& kernel, const Nest& nest,
                                    const Target& target) {
  OrRefusal<std::vector<NestProgram>> programs = alternatives(kernel, nest, target);
  if (!programs) return pass_on(programs);
  ChosenNest chosen{std::make_shared<const Nest>(nest), *programs,
                    fastest_blocks(kernel, nest, *programs, target)};
  if (!deserves_general_loop(*programs, chosen.alone, nest, target)) return chosen;
  const OrRefusal<std::vector<NestProgram>> general = map_general_loops(kernel, nest, target);
  if (!general) return chosen;
  std::ranges::copy(*general, std::back_inserter(chosen.programs));
  OrRefusal<TimedNest> timed = fastest_blocks(kernel, nest, *general, target);
  if (timed && (!chosen.alone || timed->cycles < chosen.alone->cycles))
    chosen.alone = std::move(timed);
  return chosen;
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

OrRefusal<ChosenNest> choose_loops(const ir::Kernel& kernel, const Nest& nest,
                                   const Target& target) {
  OrRefusal<ChosenNest> best = time_programs(kernel, nest, target);
  if (nest.keeps_order || !nest.may_unroll || !nest.unrolled.empty()) return best;
  const auto challenge = [&](const Nest& other) {
    OrRefusal<ChosenNest> rival = time_programs(kernel, other, target);
    if (rival && rival->alone &&
        (!best || !best->alone || rival->alone->cycles < best->alone->cycles))
      best = std::move(rival);
  };
  const Nest boxed = loops::in_box(nest);
  if (boxed.hull) {
    target.explain(nest.name, "in the box around its triangle:");
    challenge(boxed);
  }
  if (best && best->alone && !best->alone->program.dataflow.empty()) return best;
  if (const std::optional<int> loop = better_innermost(kernel, boxed, target.arch)) {
    target.explain(nest.name, "with loop {} innermost:", boxed.loops[*loop].name);
    challenge(loops::with_innermost(boxed, *loop));
  }
  return best;
}

}  // namespace synapse::compiler
