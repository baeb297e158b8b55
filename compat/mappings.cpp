#include "compat/mappings.h"

#include <algorithm>

#include "compiler/ir/builder.h"
#include "compiler/ir/isl/context.h"
#include "compiler/pipeline.h"
#include "compiler/schedule/dependence.h"
#include "compiler/schedule/search/fusion.h"
#include "compiler/schedule/search/planner.h"
#include "compiler/schedule/search/unrolling.h"

namespace synapse::mappings {
namespace {

compiler::Target successor(const Target& target) {
  return {target.arch, target.options, map_dataflow, target.allocations, target.image_address};
}

Plan plan_of(const compiler::ArraySchedule& schedule) {
  Plan plan{.steps = steps_of(schedule), .schedule = to_string(schedule)};
  for (const compiler::ScheduledNest& nest : schedule.nests)
    plan.describe(nest.program, nest.blocks);
  return plan;
}

}  // namespace

codegen::Executable compile(std::span<const ir::Buffer> buffers,
                            std::span<const std::variant<ir::Kernel, mapper::Mapped>> parts,
                            const arch::Architecture& arch, const CompileOptions& options) {
  const compiler::Function function{{buffers.begin(), buffers.end()}, {parts.begin(), parts.end()}};
  OrRefusal<codegen::Executable> executable =
      compiler::compile(function, arch, map_dataflow, options);
  if (!executable && options.schedule) {
    // The release took a schedule that the array could not follow, and distributed its loops.
    CompileOptions own = options;
    own.schedule.reset();
    executable = compiler::compile(function, arch, map_dataflow, own);
  }
  return value_or_throw(std::move(executable));
}

codegen::Executable compile(const ir::Kernel& kernel, const arch::Architecture& arch,
                            const CompileOptions& options) {
  const compiler::Part part = kernel;
  return compile(kernel.buffers, {&part, 1}, arch, options);
}

codegen::Executable compile(const mapper::Mapped& mapped, const arch::Architecture& arch,
                            const CompileOptions& options) {
  std::vector<ir::Buffer> buffers;
  for (const tilearray::Tensor& tensor : mapped.program.tensors) {
    ir::Buffer& buffer = buffers.emplace_back(ir::Buffer{tensor.name, tensor.type});
    for (std::int64_t size : tensor.shape)
      buffer.shape.emplace_back(poly::context(), fmt::format("{{ [({})] }}", size));
  }
  const compiler::Part part = mapped;
  return compile(buffers, {&part, 1}, arch, options);
}

std::optional<Contraction> match_contraction(const ir::Kernel& kernel, const loops::Nest& nest) {
  OrRefusal<Contraction> found = loops::find_contraction(kernel, nest);
  return found ? std::optional(*std::move(found)) : std::nullopt;
}

NestProgram map_contraction(Contraction contraction, Dataflow dataflow,
                            const arch::Architecture& arch) {
  return value_or_throw(map_dataflow(std::move(contraction), dataflow, arch));
}

std::optional<mapper::Mapped> map_contraction(const ir::Kernel& kernel,
                                              const arch::Architecture& arch, Dataflow dataflow) {
  const std::vector<loops::Item> items = loops::split_into_nests(kernel);
  const auto* nest = items.size() == 1 ? std::get_if<loops::Nest>(&items[0].content) : nullptr;
  const auto contraction = nest != nullptr ? match_contraction(kernel, *nest) : std::nullopt;
  if (!contraction) return std::nullopt;
  return *map_contraction(*contraction,
                          dataflow == Dataflow::Auto ? Dataflow::WeightStationary : dataflow, arch)
              .mapped;
}

std::optional<double> Target::judge(const arch::Image& image) const {
  const std::optional<std::uint64_t> cycles = successor(*this).count_cycles(image);
  return cycles ? std::optional(static_cast<double>(*cycles)) : std::nullopt;
}

std::vector<NestProgram> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                      const Target& target) {
  return value_or_throw(compiler::alternatives(kernel, nest, successor(target)));
}

NestProgram lower_generally(const ir::Kernel& kernel, const loops::Nest& nest,
                            const Target& target) {
  return value_or_throw(map_general_loop(kernel, nest, successor(target)));
}

std::vector<Candidate> candidate_tilings(const NestProgram& lowered, const arch::Architecture& arch,
                                         const CompileOptions& options) {
  return value_or_throw(rank_block_shapes(lowered, arch, options));
}

Scheduled auto_schedule(std::span<const NestProgram> alternatives, const Target& target) {
  const auto [program, shape, cycles, traffic] =
      value_or_throw(fastest_blocks({}, {}, alternatives, successor(target)));
  return {program, shape, cycles, traffic};
}

codegen::Step repeat(std::span<const tilearray::Loop> shared, std::vector<codegen::Step> body) {
  const int depth = static_cast<int>(shared.size());
  const isl::set values =
      codegen::bind_shared(tilearray::iteration_domain("shared", shared), depth).params();
  return {codegen::Repeat{codegen::shared_index(depth - 1), values, std::move(body)}};
}

void Plan::append(Plan other) {
  std::ranges::move(other.steps, std::back_inserter(steps));
  std::ranges::move(other.kernels, std::back_inserter(kernels));
  std::ranges::move(other.mapped, std::back_inserter(mapped));
  schedule += other.schedule;
}

void Plan::describe(const NestProgram& lowered, std::string blocks) {
  kernels.push_back(compiler::summary_of({lowered, {}, std::move(blocks)}));
  mapped.push_back(*lowered.mapped);
}

Plan plan_items(const ir::Kernel& kernel, std::span<const loops::Item> items,
                const Target& target) {
  return plan_of(value_or_throw(schedule_items(kernel, items, successor(target))));
}

Plan plan_program(const mapper::Mapped& mapped, const Target& target) {
  return plan_of(value_or_throw(schedule_program(mapped, successor(target))));
}

std::optional<Fused> fuse_leading(const ir::Kernel& kernel, std::span<const FusionMember> run,
                                  const Target& target) {
  std::vector<compiler::FusionMember> members;
  for (const auto& [nest, lowerings, alone] : run)
    members.push_back({std::make_shared<const loops::Nest>(*nest),
                       lowerings,
                       {alone.lowered, alone.tiling, alone.cycles, alone.traffic}});
  CompileOptions insisting = target.options;
  insisting.fuses_always = true;
  const auto fused = compiler::fuse_leading(
      kernel, members,
      {target.arch, insisting, map_dataflow, target.allocations, target.image_address});
  if (!fused) return std::nullopt;
  return Fused{fused->members, plan_of(fused->schedule)};
}

isl::multi_aff to_iterations(const ir::Statement& statement, const NestProgram& lowered) {
  return iteration_of(statement, lowered).set_range_tuple(codegen::kIterationTuple);
}

isl::schedule schedule_tree(const loops::Nest& nest, const NestProgram& lowered,
                            const codegen::Tiling& tiling) {
  compiler::ArraySchedule schedule = in_blocks(nest, lowered, tiling);
  schedule.tree = compiler::in_serial_loops(0, lowered.shared, std::move(schedule.tree));
  return poly::to_schedule(over_statements(schedule));
}

void check_contraction_schedule(const ir::Kernel& kernel, const loops::Nest& nest,
                                const isl::schedule& schedule) {
  const ir::Statement& statement = nest.statements.at(0);
  const ir::Accesses accesses = ir::accesses(kernel, statement);
  std::vector<poly::Dependence> dependences =
      poly::dependences(ir::loop_nest(statement.domain), accesses.reads, accesses.may_writes);
  // The reads and writes of a sum pair the same instances, so one kind stands for all three.
  std::erase_if(dependences, [](const poly::Dependence& dependence) {
    const isl::set distances = dependence.pairs.deltas();
    int carrying = 0;
    for (int loop = 0; loop < static_cast<int>(distances.tuple_dim()); ++loop) {
      carrying += distances.dim_max_val(loop).is_pos() ? 1 : 0;
    }
    return dependence.kind != poly::Dependence::Kind::Raw || carrying > 1;
  });
  if (const auto violation = poly::find_violation(statement.domain, dependences, schedule)) {
    throw InternalError("the schedule of {} is illegal: {}", nest.name, *violation);
  }
}

}  // namespace synapse::mappings
