#include "mappings/alternatives.h"

#include <algorithm>

#include "compiler/backend/array/streams.h"
#include "compiler/ir/query.h"
#include "mappings/dataflow.h"
#include "mappings/estimate.h"
#include "support/error.h"

namespace synapse::mappings {
namespace {

using tilearray::Node;

/// How far above both bounds a grid may be before another mapping is worth its compile time.
constexpr double kNearBound = 1.25;

/// Whether the grid has so many idle tiles that an unrolled loop could outpace it.
bool is_underfilled(const NestProgram& lowered, const arch::Architecture& arch, double macs) {
  double bytes = 0;
  for (const tilearray::Tensor& tensor : lowered.program().tensors)
    bytes += 4 * static_cast<double>(ir::element_count(tensor.shape));
  const double lanes = std::min<double>(std::ssize(arch.tiles()), loops::kMaxUnroll);
  const double bound = std::max(macs / lanes, bytes / arch.main_memory().bytes_per_cycle);
  return Estimator(lowered, arch).least_busy() > kNearBound * bound + arch.main_memory().latency;
}

}  // namespace

NestProgram lower_generally(const ir::Kernel& kernel, const loops::Nest& nest,
                            const Target& target) {
  loops::MappedNest mapped = loops::map_nest(kernel, nest, target.arch, target.options.mapper);
  NestProgram result{.mapped = std::make_shared<mapper::Mapped>(std::move(mapped.mapped)),
                     .splittable = mapped.splittable,
                     .permutable = mapped.permutable,
                     .shared = nest.shared,
                     .source = nest.statements.back().source};
  if (nest.regroups_sums) result.regrouped = kernel.buffers[nest.statements[0].target.buffer].name;
  for (int loop = 0; loop < std::ssize(nest.loops); ++loop)
    result.origins.push_back({loop, mapped.unroll[loop]});
  return result;
}

std::vector<NestProgram> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                      const Target& target) {
  const Dataflow asked = target.options.dataflow;
  // A user's schedule fixes the order of the loops, which a dataflow would change.
  const auto contraction = target.options.schedule ? std::nullopt : match_contraction(kernel, nest);
  if (contraction && asked != Dataflow::Auto)
    return {map_contraction(*contraction, asked, target.arch)};
  if (!contraction || nest.loops.size() < 3) return {lower_generally(kernel, nest, target)};

  std::vector<NestProgram> result;
  std::string refusal;
  const auto offer = [&](const auto& lower) {
    try {
      result.push_back(lower());
    } catch (const UserError& error) {
      if (refusal.empty()) refusal = error.what();
    }
  };
  for (Dataflow dataflow :
       {Dataflow::WeightStationary, Dataflow::OutputStationary, Dataflow::InputStationary}) {
    offer([&] { return map_contraction(*contraction, dataflow, target.arch); });
  }
  // A skinny shape fills a few lines of a grid. Unrolled as a general loop, it folds onto the rest.
  const auto macs = static_cast<double>(ir::count_points(nest.statements[0].domain));
  if (std::ranges::all_of(result, [&](const NestProgram& lowered) {
        return is_underfilled(lowered, target.arch, macs);
      })) {
    offer([&] { return lower_generally(kernel, nest, target); });
  }
  if (result.empty()) throw UserError("{}", refusal);
  return result;
}

NestProgram as_written(const mapper::Mapped& mapped) {
  const tilearray::Program& program = mapped.program;
  const int loops = static_cast<int>(program.loops.size());
  NestProgram result{.mapped = std::make_shared<mapper::Mapped>(mapped),
                     .permutable = program.orderings.empty()};

  // Partial sums of a period may be added up in memory, but no other value outlives a launch.
  const bool adds_only = std::ranges::all_of(program.nodes, [](const Node& node) {
    return node.kind != Node::Kind::Store || node.update != Node::Update::Overwrite;
  });
  int whole_loops = std::max(0, program.period_loops - 1);
  std::vector<int> directions(program.tensors.size());
  for (const Node& node : program.nodes) {
    const bool carries = std::ranges::any_of(
        node.operands, [](const tilearray::Operand& operand) { return operand.distance > 0; });
    const bool restarts = node.initial.kind != tilearray::Operand::Kind::None;
    const bool partial_sum = adds_only && node.restart_loops == program.period_loops;
    if (carries && !(restarts && partial_sum))
      whole_loops = std::max(whole_loops, restarts ? node.restart_loops : loops);
    if (codegen::accesses_memory(node))
      directions[node.stream.tensor] |= node.kind == Node::Kind::Store ? 2 : 1;
  }
  result.permutable &= adds_only && std::ranges::find(directions, 3) == directions.end();
  for (int loop = 0; loop < loops; ++loop) {
    result.origins.push_back({loop});
    result.splittable.push_back(loop < loops - whole_loops &&
                                is_constant(program.loops[loop].extent));
  }
  return result;
}

}  // namespace synapse::mappings
