#include "compiler/schedule/search/fusion.h"

#include <algorithm>
#include <set>

#include "compiler/backend/array/streams.h"
#include "compiler/backend/array/tree_reader.h"
#include "compiler/ir/access.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/search/alternatives.h"
#include "compiler/schedule/search/epilogue.h"
#include "compiler/schedule/slice.h"

// The last nest of a group, its consumer, is cut into blocks of its output. Going backwards, each
// earlier nest then runs for the pre-image of what the later ones need in that block.
namespace synapse::compiler {
namespace {

constexpr std::size_t kLargestGroup = 8;
/// How many block shapes that fit are timed for each order of cutting.
constexpr int kShapesTimed = 2;
/// Each block of a group takes long to time, as it configures the array anew.
constexpr double kMostBlocksIfBrief = 8;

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
OrRefusal<std::set<int>> find_locals(const ir::Kernel& kernel, Group group) {
  std::vector<int> outputs;
  for (const FusionMember& member : group) {
    const std::optional<int> output = sole_output(*member.nest);
    if (!output)
      return refuse("{} does not make the elements of one buffer apart from each other",
                    member.nest->name);
    if (member.alone.program.support) return refuse("{} is triangular", member.nest->name);
    outputs.push_back(*output);
  }
  std::set<int> locals(outputs.begin(), outputs.end());
  locals.erase(outputs.back());
  isl::union_set written = isl::union_set::empty(poly::context());
  for (std::size_t at = 0; at < group.size(); ++at) {
    const loops::Nest& nest = *group[at].nest;
    if (outputs[at] != outputs.back() && reads(nest, outputs.back()))
      return refuse("{} reads the result", nest.name);
    // A block starts with nothing in its temporaries, so it must write whatever it reads.
    const ir::Accesses own = accesses(kernel, nest);
    if (nest.starts_at_zero) written = written.unite(own.may_writes.range());
    for (int local : locals) {
      if (!own.reads.range().intersect(ir::elements(kernel.buffers[local])).is_subset(written))
        return refuse("{} reads {} before the group writes it", nest.name,
                      kernel.buffers[local].name);
    }
    written = written.unite(own.may_writes.range());
  }
  for (int local : locals) {
    if (kernel.buffers[local].role != ir::Buffer::Role::Temporary ||
        is_read_outside(kernel, group, local))
      return refuse("{} is needed outside the group", kernel.buffers[local].name);
  }
  if (locals.empty()) return refuse("no temporary passes between them");
  return locals;
}

bool is_box(const isl::map& slice) {
  return slice.space()
      .universe_map()
      .intersect_domain(slice.domain())
      .lower_bound(slice.min_multi_pw_aff())
      .upper_bound(slice.max_multi_pw_aff())
      .is_subset(slice);
}

/// A program counts the iterations from a store to the next use of its element. A block that has
/// part of an inner loop, within a longer one, would bring the two closer.
bool keeps_distances(const NestProgram& lowered, const isl::map& slice, const isl::set& all) {
  const tilearray::Program& program = lowered.program();
  const auto counts = [&](const tilearray::Ordering& ordering) {
    return ordering.distance > 1 &&
           (program.node(ordering.before).kind == tilearray::Node::Kind::Store ||
            program.node(ordering.after).kind == tilearray::Node::Kind::Store);
  };
  if (lowered.permutable || std::ranges::none_of(program.orderings, counts)) return true;
  const unsigned loops = program.loops.size();
  for (unsigned inner = 1; inner < loops; ++inner) {
    if (!isl::manage(isl_map_project_out(slice.copy(), isl_dim_out, inner, loops - inner))
             .is_single_valued()) {
      return isl::manage(isl_map_eliminate(slice.copy(), isl_dim_out, inner, loops - inner))
          .intersect_range(all)
          .is_subset(slice);
    }
  }
  return true;
}

class FusionSearch {
 public:
  FusionSearch(const ir::Kernel& kernel, Group group, std::set<int> locals, const Target& target)
      : kernel_(kernel),
        group_(group.begin(), group.end()),
        locals_(std::move(locals)),
        target_(target),
        consumer_(*group.back().nest) {
    for (const FusionMember& member : group) {
      accesses_.push_back(accesses(kernel, *member.nest));
      all_.reads = all_.reads.unite(accesses_.back().reads);
      all_.may_writes = all_.may_writes.unite(accesses_.back().may_writes);
      unfused_traffic_ += member.alone.traffic;
      apart_ += member.alone.cycles;
      programs_.push_back(member.alone.program);
    }
  }

  std::optional<ArraySchedule> search() {
    const bool fits_whole = try_shapes();
    if (!fits_whole) try_variants([&](const FusionMember& member) { return respread(member); });
    try_variants(likeliest);
    const bool is_worthwhile = best_ && is_worth_its_time();
    if (std::optional<ArraySchedule> merged = try_epilogue(is_worthwhile ? best_cost_ : apart_))
      return merged;
    return is_worthwhile ? fastest() : std::nullopt;
  }

  /// After `search`: the fastest blocks, even if they lose to the nests apart.
  std::optional<ArraySchedule> fastest() {
    if (!best_ || target_.arch.cgras() == 1) return best_;
    programs_ = best_programs_;
    const auto part = [search = *this](const isl::set& own) {
      return search.fuse(search.best_shape_, own);
    };
    best_->nests.back().leeway = std::make_shared<const Leeway>(Leeway{.fused_part = part});
    return best_;
  }

 private:
  std::optional<ArraySchedule> try_epilogue(double to_beat) const {
    const CompileOptions& options = target_.options;
    if (group_.size() != 2 || group_[0].alone.program.dataflow.empty() || !options.blocks.empty() ||
        (options.dataflow != Dataflow::Auto && options.dataflow != Dataflow::OutputStationary))
      return std::nullopt;
    OrRefusal<ArraySchedule> merged =
        with_epilogue(kernel_, group_[0], group_[1], target_,
                      options.fuses_always && !best_ ? std::nullopt : std::optional(to_beat));
    target_.explain(consumer_.name, "as the epilogue of {}: {}", group_[0].nest->name,
                    merged ? "faster" : "refused: " + merged.error().reason);
    return merged ? std::optional(*std::move(merged)) : std::nullopt;
  }

  /// Each block configures all the programs, which takes main memory a cycle or more for each tile.
  bool configures_too_long(const BlockShape& shape) const {
    double cycles = 0;
    for (const NestProgram& program : programs_) {
      std::set<arch::TileId> tiles;
      for (const mapper::Placement& placement : program.mapped->mapping.placements)
        tiles.insert(placement.tile);
      cycles += static_cast<double>(tiles.size());
    }
    double blocks = 1;
    const tilearray::Program& last = programs_.back().program();
    for (int loop : shape.order) {
      const std::int64_t extent = tilearray::value_range(last.loops[loop].extent, last.loops).high;
      blocks *= static_cast<double>(codegen::ceil_div(extent, shape.sizes[loop]));
    }
    return !target_.options.fuses_always &&
           (blocks * cycles > apart_ || (target_.options.is_brief && blocks > kMostBlocksIfBrief));
  }

  /// The same dataflow, spread over inner loops, which the blocks leave whole.
  std::optional<NestProgram> respread(const FusionMember& member) const {
    const NestProgram& own = member.alone.program;
    OrRefusal<loops::Contraction> contraction = loops::find_contraction(kernel_, *member.nest);
    const auto is_bundled = [](const LoopOrigin& origin) { return origin.parts > 1; };
    if (!contraction || std::ranges::any_of(own.origins, is_bundled)) return std::nullopt;
    contraction->spreads_inner_loops = true;
    for (Dataflow dataflow : kDataflows) {
      if (name(dataflow) != own.dataflow) continue;
      const OrRefusal<NestProgram> other = target_.dataflows(*contraction, dataflow, target_.arch);
      if (other && !std::ranges::equal(other->origins, own.origins, {}, &LoopOrigin::factor,
                                       &LoopOrigin::factor))
        return *other;
    }
    return std::nullopt;
  }

  /// The program that is fastest alone may be too slow without its transfers. An output-stationary
  /// store may have no range to spare for a buffer that is also read.
  static std::optional<NestProgram> likeliest(const FusionMember& member) {
    const NestProgram& own = member.alone.program;
    const NestProgram& first = member.alternatives[0];
    const bool may_win = first.dataflow.empty()
                             ? summary_of({first}).unroll > summary_of({own}).unroll
                             : own.dataflow == "os" && first.dataflow != "os";
    return may_win ? std::optional(first) : std::nullopt;
  }

  void try_variants(const std::function<std::optional<NestProgram>(const FusionMember&)>& variant) {
    bool has_changed = false;
    for (std::size_t member = 0; member < group_.size(); ++member) {
      const std::optional<NestProgram> other = variant(group_[member]);
      programs_[member] = other.value_or(group_[member].alone.program);
      has_changed |= other.has_value();
    }
    if (has_changed) try_shapes();
  }

  /// Returns whether all of it fits in one block.
  bool try_shapes() {
    tried_.clear();
    const NestProgram& lowered = programs_.back();
    std::vector<int> cuttable;
    BlockShape whole;
    for (int loop = 0; loop < std::ssize(lowered.origins); ++loop) {
      whole.sizes.push_back(
          tilearray::value_range(lowered.program().loops[loop].extent, lowered.program().loops)
              .high);
      if (lowered.splittable[loop] && whole.sizes[loop] > 1 && moves_output(loop))
        cuttable.push_back(loop);
    }
    // Halve the outermost loop first. The first or second loop is often the channels, which share
    // one input, so also try each of them last.
    const bool fits_whole = attempt(whole);
    try_halving(whole, cuttable);
    for (int last = 0; !fits_whole && last < 2 && last + 1 < std::ssize(cuttable); ++last) {
      std::vector<int> order = cuttable;
      std::rotate(order.begin() + last, order.begin() + last + 1, order.end());
      try_halving(whole, order);
    }
    // A batch, such as the heads of attention, may be the second loop.
    if (!fits_whole && cuttable.size() == 3) try_halving(whole, {cuttable[1], cuttable[0]});
    return fits_whole;
  }

  bool is_worth_its_time() const {
    if (target_.options.fuses_always) return true;
    ArraySchedule apart;
    for (const FusionMember& member : group_)
      apart.append(in_blocks(*member.nest, member.alone.program, member.alone.shape));
    const OrRefusal<codegen::Generated> generated = target_.generate(apart);
    const auto cycles = generated ? target_.count_cycles(generated->image) : std::nullopt;
    if (!cycles || best_cost_ < static_cast<double>(*cycles)) return true;
    target_.explain(consumer_.name, "not fused in a group of {} nests: apart, they take {} cycles",
                    group_.size(), *cycles);
    return false;
  }

  bool moves_output(int loop) const {
    return std::ranges::all_of(programs_.back().program().nodes, [&](const tilearray::Node& node) {
      return node.kind != tilearray::Node::Kind::Store || codegen::uses_loop(node.stream, loop);
    });
  }

  void try_halving(BlockShape tiling, const std::vector<int>& loops) {
    int timed = 0;
    for (int loop : loops) {
      tiling.order.push_back(loop);
      while (tiling.sizes[loop] > 1 && timed < kShapesTimed) {
        tiling.sizes[loop] = codegen::ceil_div(tiling.sizes[loop], 2);
        if (configures_too_long(tiling)) return;
        timed += attempt(tiling) ? 1 : 0;
      }
    }
  }

  isl::union_map to_program(std::size_t member) const {
    isl::union_map result = isl::union_map::empty(poly::context());
    for (const ir::Statement& statement : group_[member].nest->statements) {
      result = result.unite(
          iteration_of(statement, programs_[member]).as_map().intersect_domain(statement.domain));
    }
    return result;
  }

  /// `instances` has the member's instances for each block.
  OrRefusal<isl::map> iterations_of(std::size_t member, const isl::union_map& instances) const {
    const std::string& name = group_[member].nest->name;
    if (instances.is_empty()) return refuse("no block needs {}", name);
    const isl::union_map places = to_program(member);
    const isl::map iterations = instances.apply_range(places).coalesce().as_map();
    if (!keeps_distances(programs_[member], iterations, places.range().as_set()))
      return refuse("{} needs the whole of its inner loops", name);
    return iterations;
  }

  /// Refuses blocks that would share elements of the output, or leave some of its writes out.
  /// With `part`, it is for only those iterations of the consumer's program.
  OrRefusal<ArraySchedule> fuse(const BlockShape& shape,
                                const std::optional<isl::set>& part = {}) const {
    ArraySchedule fused = in_blocks(consumer_, programs_.back(), shape);
    if (part) fused.tree = poly::restricted(fused.tree, *part);
    std::vector<poly::TreeNode*> block_loops;
    poly::Members members;
    poly::TreeNode* block = &fused.tree.children[0];
    for (; block->member; block = &block->children[0]) {
      block_loops.push_back(block);
      members.push_back(*block->member);
    }
    isl::union_map blocks =  // From the instances so far to the blocks that run them.
        to_program(group_.size() - 1)
            .apply_range(poly::iterations(poly::instances(*block), members));
    if (const auto own = iterations_of(group_.size() - 1, blocks.reverse()); !own)
      return pass_on(own);
    const isl::union_map finished = blocks.reverse().apply_range(accesses_.back().may_writes);
    for (std::size_t member = group_.size() - 1; member-- > 0;) {
      const loops::Nest& nest = *group_[member].nest;
      const int output = nest.statements[0].target.buffer;
      const isl::union_map& writes = accesses_[member].may_writes;
      const isl::union_map instances = poly::producer_slice(all_, kernel_.buffers[output], blocks)
                                           .producers.intersect_range(writes.domain().universe());
      const OrRefusal<isl::map> sliced = iterations_of(member, instances);
      if (!sliced) return pass_on(sliced);
      const isl::map& iterations = *sliced;
      if (!locals_.contains(output)) {
        const isl::union_map written = isl::union_map(iterations)
                                           .apply_range(to_program(member).reverse())
                                           .apply_range(writes);
        if ((!part && !writes.range().is_subset(finished.range())) ||
            !written.is_subset(finished) || !is_box(iterations))
          return refuse("{} would write the result outside the block", nest.name);
      }
      const poly::SlicedCopy copy =
          poly::copy_for_tiles(iterations, programs_[member].program().name);
      poly::embed(block_loops, *block, launch_tree(programs_[member]), {&copy, 1});
      fused.nests.insert(fused.nests.begin(),
                         {programs_[member], nest.statements, "of " + consumer_.name});
      blocks = blocks.unite(instances.reverse()).coalesce();
    }
    for (int local : locals_) {
      poly::TreeNode& inside = fused.tree.children[0];
      inside = poly::mark(std::string(codegen::kLocalMark) + kernel_.buffers[local].name, inside);
    }
    return fused;
  }

  /// Whether the hardware can run those blocks.
  bool attempt(const BlockShape& shape) {
    const auto known = std::ranges::find(tried_, shape, &std::pair<BlockShape, bool>::first);
    return known != tried_.end() ? known->second : tried_.emplace_back(shape, time(shape)).second;
  }

  bool time(const BlockShape& shape) {
    const auto explain = [&](const std::string& outcome) {
      target_.explain(consumer_.name, "fused in a group of {} nests, in blocks {}: {}",
                      group_.size(), block_sizes(programs_.back(), shape, consumer_.loops),
                      outcome);
    };
    OrRefusal<ArraySchedule> fused = fuse(shape);
    const OrRefusal<codegen::Generated> generated =
        fused.and_then([&](const ArraySchedule& schedule) { return target_.generate(schedule); })
            .and_then([&](codegen::Generated fitting) {
              return check_dependences(kernel_, in_blocks(consumer_, programs_.back(), shape))
                  .map([&] { return std::move(fitting); });
            });
    if (!generated) {
      explain("refused: " + generated.error().reason);
      return false;
    }
    const std::optional<std::uint64_t> cycles = target_.count_cycles(generated->image);
    explain(fmt::format("{}moves about {:.0f} words in place of {:.0f}",
                        cycles ? fmt::format("{} cycles; ", *cycles) : "", generated->traffic,
                        unfused_traffic_));
    const double cost = cycles ? static_cast<double>(*cycles) : generated->traffic;
    const bool may_gain =
        cycles || target_.options.fuses_always || generated->traffic < unfused_traffic_;
    if (may_gain && (!best_ || cost < best_cost_)) {
      best_ = *std::move(fused);
      best_cost_ = cost;
      best_shape_ = shape;
      best_programs_ = programs_;
    }
    return true;
  }

  const ir::Kernel& kernel_;
  std::vector<FusionMember> group_;
  std::set<int> locals_;
  const Target& target_;
  const loops::Nest& consumer_;
  std::vector<ir::Accesses> accesses_;  ///< By member.
  ir::Accesses all_{isl::union_map::empty(poly::context()), isl::union_map::empty(poly::context()),
                    isl::union_map::empty(poly::context())};
  std::vector<NestProgram> programs_;
  std::vector<std::pair<BlockShape, bool>> tried_;  ///< With the programs as they are.
  double unfused_traffic_ = 0;
  double apart_ = 0;  ///< The cycles of the nests, each in an image of its own.
  std::optional<ArraySchedule> best_;
  double best_cost_ = 0;
  BlockShape best_shape_;
  std::vector<NestProgram> best_programs_;
};

/// On a grid, the nests may yet be better apart.
Fused as_group(ArraySchedule fused, const ir::Kernel& kernel, Group group, const Target& target,
               bool has_lost = false) {
  if (std::shared_ptr<const Leeway>& leeway = fused.nests.back().leeway) {
    Leeway wider = *leeway;
    wider.has_lost = has_lost;
    for (const FusionMember& member : group) wider.apart.push_back(unfused(kernel, member, target));
    leeway = std::make_shared<const Leeway>(std::move(wider));
  }
  return {std::move(fused), group.size()};
}

}  // namespace

ArraySchedule unfused(const ir::Kernel& kernel, const FusionMember& member, const Target& target) {
  ArraySchedule schedule = in_blocks(*member.nest, member.alone.program, member.alone.shape);
  if (target.arch.cgras() == 1) return schedule;
  Leeway leeway{&kernel, member.nest, {member.alone.program}};
  std::ranges::copy_if(
      member.alternatives, std::back_inserter(leeway.programs),
      [&](const NestProgram& other) { return other.mapped != member.alone.program.mapped; });
  schedule.nests.back().leeway = std::make_shared<const Leeway>(std::move(leeway));
  return schedule;
}

std::optional<Fused> fuse_leading(const ir::Kernel& kernel, std::span<const FusionMember> run,
                                  const Target& target) {
  std::optional<ArraySchedule> loser;
  for (std::size_t count = std::min(run.size(), kLargestGroup); count > 1; --count) {
    const Group group = run.first(count);
    const OrRefusal<std::set<int>> locals = find_locals(kernel, group);
    if (!locals) {
      target.explain(group.back().nest->name, "fused in a group of {} nests: refused: {}", count,
                     locals.error().reason);
      continue;
    }
    FusionSearch search(kernel, group, *locals, target);
    if (auto fused = search.search()) return as_group(*std::move(fused), kernel, group, target);
    if (run.size() == 2 && target.arch.cgras() > 1) loser = search.fastest();
  }
  // With less bandwidth for each CGRA it may yet win, and the grid's search can part it again.
  const auto last_resort = [&] {
    return loser ? std::optional(as_group(*loser, kernel, run, target, true)) : std::nullopt;
  };
  if (run.size() < 2 || run[1].alone.program.dataflow.empty()) return last_resort();
  OrRefusal<ArraySchedule> seeded = with_seed(kernel, run[0], run[1], target);
  target.explain(run[0].nest->name, "as the seed of {}: {}", run[1].nest->name,
                 seeded ? "faster" : "refused: " + seeded.error().reason);
  return seeded ? std::optional(as_group(*std::move(seeded), kernel, run.first(2), target))
                : last_resort();
}

}  // namespace synapse::compiler
