#include "mappings/planner.h"

#include <algorithm>
#include <utility>

#include "compiler/backend/array/streams.h"
#include "compiler/schedule/nests/lookups.h"
#include "mappings/alternatives.h"
#include "mappings/fusion.h"
#include "mappings/schedule_tree.h"
#include "support/error.h"

namespace synapse::mappings {
namespace {

Plan plan_nest(const ir::Kernel& kernel, const loops::Nest& nest, const Scheduled& scheduled) {
  const isl::schedule tree = schedule_tree(nest, scheduled.lowered, scheduled.tiling);
  if (!scheduled.lowered.dataflow.empty()) check_contraction_schedule(kernel, nest, tree);
  Plan plan{.steps = {{codegen::tile(scheduled.lowered.mapped, scheduled.tiling)}},
            .schedule = to_text(tree)};
  plan.describe(scheduled.lowered, block_sizes(scheduled.lowered, scheduled.tiling, nest.loops));
  return plan;
}

/// One iteration of the nest's shared loops; nothing where no tiling fits that.
std::optional<Plan> plan_slice(const ir::Kernel& kernel, const loops::Nest& whole,
                               const Target& target) try {
  const loops::Nest nest = loops::look_up_in_parts(kernel, whole, target.arch);
  const NestProgram lowered = lower_generally(kernel, nest, target);
  return plan_nest(kernel, nest, auto_schedule({&lowered, 1}, target));
} catch (const UserError&) {
  return std::nullopt;
}

/// The statements of one iteration, which pass their values through main memory.
std::optional<Plan> plan_each_statement(const ir::Kernel& kernel, const loops::Nest& nest,
                                        const Target& target) {
  Plan plan;
  for (const ir::Statement& statement : nest.statements) {
    loops::Nest alone = nest;
    alone.name = kernel.name + "." + statement.name;
    alone.statements = {statement};
    std::optional<Plan> own = plan_slice(kernel, alone, target);
    if (!own) return std::nullopt;
    plan.append(*std::move(own));
  }
  return plan;
}

/// For a nest that no tiling fits: leaves it rolled, or gives more and more of its outer loops to
/// the sequencer, so that streams need share a buffer only for what the inner ones pass on.
std::optional<Plan> plan_in_slices(const ir::Kernel& kernel, loops::Nest nest,
                                   const Target& target) {
  const int outer = nest.shared;
  nest.may_unroll = false;
  std::optional<Plan> plan = plan_slice(kernel, nest, target);
  while (!plan && (nest.may_unroll || nest.shared < std::ssize(nest.loops))) {
    nest.may_unroll = !nest.may_unroll;
    if (nest.may_unroll) ++nest.shared;
    plan = plan_slice(kernel, nest, target);
  }
  if (!plan && nest.statements.size() > 1) plan = plan_each_statement(kernel, nest, target);
  for (int depth = nest.shared; plan && depth > outer; --depth)
    plan->steps = {repeat(std::span(nest.loops).first(depth), plan->steps)};
  return plan;
}

/// The best tiling of the lowerings, or else the nest's whole plan in slices.
std::variant<Scheduled, Plan> schedule_or_slice(const ir::Kernel& kernel, const loops::Nest& nest,
                                                std::span<const NestProgram> lowerings,
                                                const Target& target) try {
  return auto_schedule(lowerings, target);
} catch (const UserError&) {
  const bool forced = target.options.dataflow != Dataflow::Auto && !lowerings[0].dataflow.empty();
  if (forced || !target.options.blocks.empty()) throw;
  if (std::optional<Plan> plan = plan_in_slices(kernel, nest, target)) return *std::move(plan);
  throw;
}

/// Plans a serial loop both ways at once: with everything held in the scratchpad, which needs no
/// transfer between its launches, and with each nest cut into blocks of its own.
class SerialPlanner {
 public:
  SerialPlanner(const ir::Kernel& kernel, const Target& target)
      : kernel_(kernel), target_(target) {}

  Plan plan(const loops::Serial& serial) {
    collect(serial, isl::set::universe(isl::space::unit(kernel_.order.ctx())), 0);
    try {
      return resident();
    } catch (const UserError&) {
      next_ = 0;
      return blocked(serial, {});
    }
  }

 private:
  struct Member {
    const loops::Nest* nest = nullptr;
    NestProgram lowered;
    isl::set place;  ///< The positions of the serial loops around it, and its own.
  };

  static std::string position_index(int depth) { return "position" + std::to_string(depth); }

  static isl::set equals(const isl::set& set, const std::string& index, int value) {
    return set.intersect(
        isl::set(set.ctx(), fmt::format("[{0}] -> {{ : {0} = {1} }}", index, value)));
  }

  void collect(const loops::Serial& serial, const isl::set& place, int depth) {
    depth_ = std::max(depth_, depth + 1);
    const bool flat = std::ranges::all_of(serial.body, [](const loops::Item& item) {
      return std::holds_alternative<loops::Nest>(item.content);
    });
    for (int at = 0; at < std::ssize(serial.body); ++at) {
      const isl::set here = equals(place, position_index(depth), flat ? 0 : at);
      if (const auto* nest = std::get_if<loops::Nest>(&serial.body[at].content)) {
        members_.push_back({nest, lower_generally(kernel_, *nest, target_), here});
      } else {
        collect(std::get<loops::Serial>(serial.body[at].content), here, depth + 1);
      }
    }
  }

  /// One region whose indices alternate between a serial loop and the position in its body.
  Plan resident() const {
    codegen::Region region{.resident = true};
    for (int depth = 0; depth < depth_; ++depth) {
      region.indices.push_back(codegen::shared_index(depth));
      region.indices.push_back(position_index(depth));
    }
    Plan plan;
    for (const Member& member : members_) {
      isl::set place = member.place;
      for (int index = 2 * member.lowered.shared; index < 2 * depth_; ++index)
        place = equals(place, region.indices[index], 0);
      const codegen::Tiling whole{.shared = member.lowered.shared};
      codegen::Launch launch = codegen::tile(member.lowered.mapped, whole).launches[0];
      launch.iterations = launch.iterations.intersect_params(place);
      region.launches.push_back(launch);
      plan.describe(member.lowered, "");
      plan.schedule += to_text(schedule_tree(*member.nest, member.lowered, whole));
    }
    plan.steps = {{region}};
    target_.generate(plan.steps);
    return plan;
  }

  Plan blocked(const loops::Serial& serial, std::vector<tilearray::Loop> shared) {
    shared.push_back(serial.loop);
    Plan plan;
    for (const loops::Item& item : serial.body) {
      if (const auto* nest = std::get_if<loops::Nest>(&item.content)) {
        const auto found =
            schedule_or_slice(kernel_, *nest, {&members_[next_++].lowered, 1}, target_);
        const auto* scheduled = std::get_if<Scheduled>(&found);
        plan.append(scheduled ? plan_nest(kernel_, *nest, *scheduled) : std::get<Plan>(found));
      } else {
        plan.append(blocked(std::get<loops::Serial>(item.content), shared));
      }
    }
    plan.steps = {repeat(shared, plan.steps)};
    return plan;
  }

  const ir::Kernel& kernel_;
  const Target& target_;
  std::vector<Member> members_;
  int depth_ = 0;
  int next_ = 0;
};

/// Neighbouring nests, fused where that saves traffic.
Plan plan_run(const ir::Kernel& kernel, std::span<const FusionMember> run, const Target& target) {
  Plan plan;
  while (!run.empty()) {
    std::optional<Fused> fused =
        target.options.fuse ? fuse_leading(kernel, run, target) : std::nullopt;
    plan.append(fused ? fused->plan : plan_nest(kernel, *run[0].nest, run[0].alone));
    run = run.subspan(fused ? fused->count : 1);
  }
  return plan;
}

}  // namespace

std::string block_sizes(const NestProgram& lowered, const codegen::Tiling& tiling,
                        std::span<const tilearray::Loop> source_loops) {
  std::vector<int> order = tiling.order;
  for (int loop = lowered.shared; loop < std::ssize(lowered.origins); ++loop) {
    if (std::ranges::find(order, loop) == order.end()) order.push_back(loop);
  }
  std::string text;
  for (int loop : order) {
    const LoopOrigin origin = lowered.origins[loop];
    if (origin.loop >= std::ssize(source_loops)) continue;
    const std::int64_t extent =
        tilearray::value_range(source_loops[origin.loop].extent, source_loops).high;
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", source_loops[origin.loop].name,
                        std::min(extent, tiling.sizes[loop] * origin.factor));
  }
  return text;
}

void Plan::append(Plan other) {
  std::ranges::move(other.steps, std::back_inserter(steps));
  std::ranges::move(other.kernels, std::back_inserter(kernels));
  std::ranges::move(other.mapped, std::back_inserter(mapped));

  regrouped.merge(other.regrouped);
  schedule += other.schedule;
}

void Plan::describe(const NestProgram& lowered, std::string blocks) {
  const mapper::Mapping& mapping = lowered.mapped->mapping;
  int unroll = 1;
  for (const LoopOrigin& origin : lowered.origins) unroll *= static_cast<int>(origin.factor);
  kernels.push_back({.name = lowered.program().name,
                     .ii = mapping.ii,
                     .res_mii = mapping.bounds.res_mii,
                     .rec_mii = mapping.bounds.rec_mii,
                     .unroll = unroll,
                     .limit = mapping.bounds.limit,
                     .dataflow = lowered.dataflow,
                     .blocks = std::move(blocks),
                     .repeated = lowered.shared > 0,
                     .source = lowered.source});
  mapped.push_back(lowered.mapped);
  if (lowered.regrouped) regrouped.insert(*lowered.regrouped);
}

Plan plan_items(const ir::Kernel& kernel, std::span<const loops::Item> items,
                const Target& target) {
  Plan plan;
  std::vector<FusionMember> run;
  for (const loops::Item& item : items) {
    if (const auto* nest = std::get_if<loops::Nest>(&item.content)) {
      std::vector<NestProgram> lowerings = alternatives(kernel, *nest, target);
      const auto found = schedule_or_slice(kernel, *nest, lowerings, target);
      if (const auto* alone = std::get_if<Scheduled>(&found)) {
        run.push_back({nest, std::move(lowerings), *alone});
      } else {
        plan.append(plan_run(kernel, std::exchange(run, {}), target));
        plan.append(std::get<Plan>(found));
      }
      continue;
    }
    plan.append(plan_run(kernel, std::exchange(run, {}), target));
    plan.append(SerialPlanner(kernel, target).plan(std::get<loops::Serial>(item.content)));
  }
  plan.append(plan_run(kernel, run, target));
  return plan;
}

Plan plan_program(const mapper::Mapped& mapped, const Target& target) {
  const NestProgram lowered = as_written(mapped);
  const Scheduled scheduled = auto_schedule({&lowered, 1}, target);
  Plan plan{.steps = {{codegen::tile(lowered.mapped, scheduled.tiling)}}};
  plan.describe(lowered, block_sizes(scheduled.lowered, scheduled.tiling, mapped.program.loops));
  const ir::Statement iteration{.domain =
                                    tilearray::iteration_domain("Iteration", mapped.program.loops)};
  plan.schedule = to_text(schedule_tree({.statements = {iteration}}, lowered, scheduled.tiling));
  return plan;
}

}  // namespace synapse::mappings
