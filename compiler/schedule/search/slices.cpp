#include "compiler/schedule/search/slices.h"

#include "compiler/schedule/nests/lookups.h"
#include "compiler/schedule/search/auto_schedule.h"
#include "compiler/schedule/search/unrolling.h"

namespace synapse::compiler {
namespace {

/// One iteration of the nest's shared loops.
OrRefusal<ArraySchedule> schedule_slice(const ir::Kernel& kernel, const loops::Nest& whole,
                                        const Target& target) {
  target.explain(whole.name, "trying it with {} loops in the sequencer", whole.shared);
  const loops::Nest nest = loops::look_up_in_parts(kernel, whole, target.arch);
  const OrRefusal<NestProgram> program = map_general_loop(kernel, nest, target);
  if (!program) {
    target.explain(nest.name, "general loop: refused: {}", program.error().reason);
    return pass_on(program);
  }
  return fastest_blocks(kernel, nest, {&*program, 1}, target).map([&](const TimedNest& timed) {
    return in_blocks(nest, timed.program, timed.shape);
  });
}

/// The statements of one iteration, which pass their values through main memory.
OrRefusal<ArraySchedule> schedule_each_statement(const ir::Kernel& kernel, const loops::Nest& nest,
                                                 const Target& target) {
  ArraySchedule schedule;
  for (const ir::Statement& statement : nest.statements) {
    loops::Nest alone = nest;
    alone.name = kernel.name + "." + statement.name;
    alone.statements = {statement};
    OrRefusal<ArraySchedule> own = schedule_slice(kernel, alone, target);
    if (!own) return own;
    schedule.append(*std::move(own));
  }
  return schedule;
}

}  // namespace

OrRefusal<ArraySchedule> schedule_in_slices(const ir::Kernel& kernel, loops::Nest nest,
                                            const Refusal& refusal, const Target& target) {
  if (!target.options.blocks.empty()) return tl::unexpected(refusal);
  const int outer = nest.shared;
  nest.may_unroll = false;
  OrRefusal<ArraySchedule> schedule = schedule_slice(kernel, nest, target);
  while (!schedule && (nest.may_unroll || nest.shared < std::ssize(nest.loops))) {
    nest.may_unroll = !nest.may_unroll;
    if (nest.may_unroll) ++nest.shared;
    // An exit keeps its loop whole.
    if (nest.exits()) nest.may_unroll = false;
    schedule = schedule_slice(kernel, nest, target);
  }
  if (!schedule && nest.statements.size() > 1)
    schedule = schedule_each_statement(kernel, nest, target);
  if (!schedule) return tl::unexpected(refusal);
  schedule->tree = in_serial_loops(outer, nest.shared, std::move(schedule->tree));
  return schedule;
}

}  // namespace synapse::compiler
