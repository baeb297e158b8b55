#include "mappings/fusion.h"

#include <algorithm>
#include <set>

#include "compiler/backend/array/streams.h"
#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "mappings/schedule_tree.h"
#include "support/error.h"

// The last nest of a group, its consumer, is cut into blocks of its output. Going backwards, each
// earlier nest then runs for the pre-image of what the later ones need in that block.
namespace synapse::mappings {
namespace {

constexpr std::size_t kLargestGroup = 8;
/// How many block shapes that fit are timed for each order of cutting.
constexpr int kShapesTimed = 2;

using Group = std::span<const FusionMember>;

template <typename Visit>
void for_each_read(const ir::Statement& statement, Visit visit) {
  for (const ir::Op& op : statement.ops) {
    if (op.kind == ir::OpKind::Read) visit(op.access);
  }
}

/// The buffer that a nest writes, if there is one only, each of its elements is made apart from the
/// others, and no access depends on data.
std::optional<int> sole_output(const loops::Nest& nest) {
  const int output = nest.statements[0].target.buffer;
  bool simple = true;
  for (const ir::Statement& statement : nest.statements) {
    simple &= statement.target.buffer == output && ir::is_affine(statement.target) &&
              !statement.condition;
    for_each_read(statement, [&](const ir::Access& read) {
      simple &= ir::is_affine(read) &&
                (read.buffer != output || ir::same_element(read, statement.target));
    });
  }
  return simple ? std::optional(output) : std::nullopt;
}

bool reads(const loops::Nest& nest, int buffer) {
  bool found = false;
  for (const ir::Statement& statement : nest.statements) {
    for_each_read(statement, [&](const ir::Access& read) { found |= read.buffer == buffer; });
  }
  return found;
}

bool is_read_outside(const ir::Kernel& kernel, Group group, int buffer) {
  std::int64_t outside = 0;
  const auto count = [&](const ir::Statement& statement, int sign) {
    bool found = false;
    for_each_read(statement, [&](const ir::Access& read) { found |= read.buffer == buffer; });
    if (found) outside += sign * static_cast<std::int64_t>(ir::count_points(statement.domain));
  };
  for (const ir::Statement& statement : kernel.statements) count(statement, 1);
  for (const FusionMember& member : group) {
    for (const ir::Statement& statement : member.nest->statements) count(statement, -1);
  }
  return outside != 0;
}

ir::Accesses accesses(const ir::Kernel& kernel, const loops::Nest& nest) {
  ir::Accesses all = ir::accesses(kernel, nest.statements[0]);
  for (const ir::Statement& statement : std::span(nest.statements).subspan(1)) {
    const ir::Accesses own = ir::accesses(kernel, statement);
    all.reads = all.reads.unite(own.reads);
    all.may_writes = all.may_writes.unite(own.may_writes);
  }
  return all;
}

/// The temporaries that a group makes and uses up, if it can be fused: all that it writes, apart
/// from the consumer's output, which only that output's own writers may read.
std::optional<std::set<int>> find_locals(const ir::Kernel& kernel, Group group) {
  std::vector<int> outputs;
  for (const FusionMember& member : group) {
    const std::optional<int> output = sole_output(*member.nest);
    if (!output) return std::nullopt;
    outputs.push_back(*output);
  }
  std::set<int> locals(outputs.begin(), outputs.end());
  locals.erase(outputs.back());
  isl::union_set written = isl::union_set::empty(poly::context());
  for (std::size_t at = 0; at < group.size(); ++at) {
    const loops::Nest& nest = *group[at].nest;
    if (outputs[at] != outputs.back() && reads(nest, outputs.back())) return std::nullopt;
    // A block starts with nothing in its temporaries, so it must write whatever it reads.
    const ir::Accesses own = accesses(kernel, nest);
    if (nest.starts_at_zero) written = written.unite(own.may_writes.range());
    for (int local : locals) {
      if (!own.reads.range().intersect(ir::elements(kernel.buffers[local])).is_subset(written))
        return std::nullopt;
    }
    written = written.unite(own.may_writes.range());
  }
  const bool escapes = std::ranges::any_of(locals, [&](int local) {
    return kernel.buffers[local].role != ir::Buffer::Role::Temporary ||
           is_read_outside(kernel, group, local);
  });
  return locals.empty() || escapes ? std::nullopt : std::optional(locals);
}

class Fuser {
 public:
  Fuser(const ir::Kernel& kernel, Group group, const std::set<int>& locals, const Target& target)
      : kernel_(kernel),
        group_(group),
        locals_(locals),
        target_(target),
        consumer_(*group.back().nest) {
    for (const FusionMember& member : group) {
      accesses_.push_back(accesses(kernel, *member.nest));
      unfused_traffic_ += member.alone.traffic;
      // Output-stationary stores have no range to spare for a buffer that is also read.
      lowered_.push_back(member.alone.lowered.dataflow == "os" ? member.lowerings[0]
                                                               : member.alone.lowered);
    }
  }

  std::optional<Plan> search() {
    const NestProgram& lowered = lowered_.back();
    std::vector<int> cuttable;
    codegen::Tiling whole;
    for (int loop = 0; loop < std::ssize(lowered.origins); ++loop) {
      whole.sizes.push_back(
          tilearray::value_range(lowered.program().loops[loop].extent, lowered.program().loops)
              .high);
      if (lowered.splittable[loop] && whole.sizes[loop] > 1 && moves_output(loop))
        cuttable.push_back(loop);
    }
    // Halve the outermost loop first. The second loop is often the channels, which share one input,
    // so also try it last.
    if (!try_halving(whole, cuttable) && cuttable.size() > 2) {
      std::rotate(cuttable.begin() + 1, cuttable.begin() + 2, cuttable.end());
      try_halving(whole, cuttable);
    }
    return best_;
  }

 private:
  bool moves_output(int loop) const {
    return std::ranges::all_of(lowered_.back().program().nodes, [&](const tilearray::Node& node) {
      return node.kind != tilearray::Node::Kind::Store || codegen::uses_loop(node.stream, loop);
    });
  }

  /// Returns whether the group fits in one block, which nothing can better.
  bool try_halving(codegen::Tiling tiling, const std::vector<int>& loops) {
    int timed = attempt(tiling) ? 1 : 0;
    if (timed > 0) return true;
    for (int loop : loops) {
      tiling.order.push_back(loop);
      while (tiling.sizes[loop] > 1 && timed < kShapesTimed) {
        tiling.sizes[loop] = codegen::ceil_div(tiling.sizes[loop], 2);
        timed += attempt(tiling) ? 1 : 0;
      }
    }
    return false;
  }

  isl::union_map to_program(std::size_t member) const {
    isl::union_map result = isl::union_map::empty(poly::context());
    for (const ir::Statement& statement : group_[member].nest->statements) {
      result = result.unite(
          to_iterations(statement, lowered_[member]).as_map().intersect_domain(statement.domain));
    }
    return result;
  }

  /// Nothing where blocks would share elements of the output, or leave some of its writes out.
  std::optional<codegen::Region> slice(const codegen::Tiling& tiling) const {
    codegen::Region region = codegen::tile(lowered_.back().mapped, tiling);
    for (int local : locals_) region.local.insert(kernel_.buffers[local].name);
    const isl::union_set consumed = isl::union_set(region.launches[0].iterations)
                                        .apply(to_program(group_.size() - 1).reverse());
    const isl::union_set finished = consumed.apply(accesses_.back().may_writes);
    isl::union_set needed = consumed.apply(accesses_.back().reads).unite(finished);

    for (std::size_t member = group_.size() - 1; member-- > 0;) {
      const isl::union_set instances =
          needed.apply(accesses_[member].may_writes.reverse()).coalesce();
      if (instances.is_empty()) return std::nullopt;
      const isl::union_set iterations = instances.apply(to_program(member)).coalesce();
      if (!locals_.contains(group_[member].nest->statements[0].target.buffer)) {
        const isl::union_set written =
            iterations.apply(to_program(member).reverse()).apply(accesses_[member].may_writes);
        const bool covered =
            accesses_[member].may_writes.range().is_subset(accesses_.back().may_writes.range());
        if (!covered || !written.is_subset(finished) || !is_box(iterations.as_set()))
          return std::nullopt;
      }
      region.launches.insert(region.launches.begin(),
                             {lowered_[member].mapped, iterations.as_set()});
      needed = needed.unite(instances.apply(accesses_[member].reads)).coalesce();
    }
    return region;
  }

  static bool is_box(const isl::set& set) {
    return set.space()
        .universe_set()
        .lower_bound(set.min_multi_pw_aff())
        .upper_bound(set.max_multi_pw_aff())
        .is_subset(set);
  }

  bool attempt(const codegen::Tiling& tiling) {
    const std::optional<codegen::Region> region = slice(tiling);
    if (!region) return false;
    try {
      const codegen::Step step{*region};
      const codegen::Generated generated = target_.generate({&step, 1});
      const double cost = target_.judge(generated.image).value_or(generated.traffic);
      if (generated.traffic < unfused_traffic_ && (!best_ || cost < best_cost_)) {
        best_ = describe(*region, tiling);
        best_cost_ = cost;
      }
      return true;
    } catch (const UserError&) {
      return false;  // These blocks are too large; the next are smaller.
    }
  }

  Plan describe(const codegen::Region& region, const codegen::Tiling& tiling) const {
    Plan plan{.steps = {{region}}};
    for (std::size_t member = 0; member + 1 < group_.size(); ++member) {
      plan.describe(lowered_[member], "of " + consumer_.name);
      plan.schedule +=
          fmt::format("# {} runs in each block of {}, for {}\n", group_[member].nest->name,
                      consumer_.name, poly::text(region.launches[member].iterations));
    }
    plan.describe(lowered_.back(), block_sizes(lowered_.back(), tiling, consumer_.loops));
    plan.schedule += to_text(schedule_tree(consumer_, lowered_.back(), tiling));
    return plan;
  }

  const ir::Kernel& kernel_;
  Group group_;
  const std::set<int>& locals_;
  const Target& target_;
  const loops::Nest& consumer_;
  std::vector<ir::Accesses> accesses_;
  std::vector<NestProgram> lowered_;
  double unfused_traffic_ = 0;
  std::optional<Plan> best_;
  double best_cost_ = 0;
};

}  // namespace

std::optional<Fused> fuse_leading(const ir::Kernel& kernel, std::span<const FusionMember> run,
                                  const Target& target) {
  for (std::size_t count = std::min(run.size(), kLargestGroup); count > 1; --count) {
    const Group group = run.first(count);
    const std::optional<std::set<int>> locals = find_locals(kernel, group);
    if (!locals) continue;
    if (std::optional<Plan> plan = Fuser(kernel, group, *locals, target).search())
      return Fused{count, *std::move(plan)};
  }
  return std::nullopt;
}

}  // namespace synapse::mappings
