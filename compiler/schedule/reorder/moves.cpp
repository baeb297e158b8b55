#include "compiler/schedule/reorder/moves.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/sums.h"

namespace synapse::loops {
namespace {

/// Enough independent iterations to cover a long recurrence, in rows that fit a scratchpad.
constexpr int kStrip = 64;
/// The depth of the products that blocks make. What stays inside a block grows with it.
constexpr int kStepsInBlock = 16;
constexpr std::size_t kMostPieces = 12;

using Member = std::vector<isl::pw_aff>;  ///< By piece.

int open_loops(const Timeline& group) { return static_cast<int>(group.loops.size()); }

isl::map insert_time(const isl::map& time, int dim, const isl::map& value) {
  const auto count = static_cast<int>(time.range_tuple_dim());
  const auto part = [&](int first, int dropped) {
    return isl_map_project_out(time.copy(), isl_dim_out, first, dropped);
  };
  return isl::manage(isl_map_flat_range_product(
      isl_map_flat_range_product(part(dim, count - dim), value.copy()), part(0, dim)));
}

/// The members come first, and the source's order decides among equals.
Timeline led_by(Timeline group, const std::vector<Member>& members) {
  for (std::size_t at = 0; at < group.pieces.size(); ++at) {
    int dim = open_loops(group);
    for (const Member& member : members)
      group.pieces[at].time = insert_time(group.pieces[at].time, dim++, member[at].as_map());
  }
  return group;
}

/// Loops along which no dependence runs backwards, but for those that are open already.
std::vector<Member> outermost_band(const Timeline& group, const PieceDependences& dependences) {
  const int count = static_cast<int>(group.pieces.size());
  const auto tuple = [](int piece) { return fmt::format("P{}", piece); };
  std::vector<isl::map> renamings;
  isl::union_set instances = isl::union_set::empty(poly::context());
  isl::union_map pairs = isl::union_map::empty(poly::context());
  for (int from = 0; from < count; ++from) {
    renamings.push_back(group.pieces[from].time.domain().identity().set_range_tuple(tuple(from)));
    instances = instances.unite(renamings.back().range());
    for (int to = 0; to < count; ++to) {
      if (const auto own =
              dependences.between(group.pieces[from], group.pieces[to], open_loops(group)))
        pairs = pairs.unite(own->set_domain_tuple(tuple(from)).set_range_tuple(tuple(to)));
    }
  }
  isl::schedule schedule;
  try {
    schedule =
        isl::schedule_constraints::on_domain(instances).set_validity(pairs).compute_schedule();
  } catch (const isl::exception_unknown&) {
    return {};  // ISL's scheduler is not complete, and the source's order still stands.
  }
  const isl::schedule_node band = schedule.root().child(0);
  std::vector<Member> members;
  if (!band.isa<isl::schedule_node_band>()) return members;
  const isl::multi_union_pw_aff loops = band.as<isl::schedule_node_band>().partial_schedule();
  for (int loop = 0; loop < static_cast<int>(loops.size()); ++loop) {
    Member member;
    for (const isl::map& renaming : renamings) {
      member.push_back(
          poly::part_for(loops.at(loop), renaming.range()).pullback(renaming.as_pw_multi_aff()));
    }
    const int depth = open_loops(group);
    const isl::set times = busy_times(led_by(group, {member}).pieces, depth + 1);
    const isl::map values = isl::manage(
        isl_map_move_dims(isl_map_from_range(times.copy()), isl_dim_in, 0, isl_dim_out, 0, depth));
    if (!values.is_single_valued()) members.push_back(std::move(member));
  }
  return members;
}

/// The equalities that hold for the instances that write what another reads, and not for all.
std::vector<isl::aff> source_planes(const ir::Kernel& kernel, const Piece& piece, int depth) {
  const ir::Statement& statement = kernel.statements[piece.statement];
  const isl::set domain = piece.time.domain();
  const isl::map writers = ir::access_relation(kernel, statement, statement.target).reverse();
  const isl::map others = same_iteration(piece, piece, depth).subtract(domain.identity());
  std::vector<isl::aff> planes;
  for (const ir::Op& op : statement.ops) {
    if (op.kind != ir::OpKind::Read || op.access.buffer != statement.target.buffer) continue;
    const isl::set sources = ir::access_relation(kernel, statement, op.access)
                                 .apply_range(writers)
                                 .intersect(others)
                                 .range();
    if (sources.is_empty()) continue;
    for (const Constraint& plane : constraints(sources.affine_hull().gist(domain.affine_hull())))
      planes.push_back(plane.value);
  }
  return planes;
}

isl::map equal_up_to(isl::map pairs, int count) {
  for (int dim = 0; dim < count; ++dim)
    pairs = isl::manage(isl_map_equate(pairs.release(), isl_dim_in, dim, isl_dim_out, dim));
  return pairs;
}

/// A group whose times have a block's number in front of the step that it is a block of.
class Blocked {
 public:
  Blocked(const ir::Kernel& kernel, Timeline opened, const PieceDependences& dependences)
      : kernel_(kernel), dependences_(dependences), group_(std::move(opened)) {
    group_.loops.pop_back();
    block_ = open_loops(group_);
    const isl::space space = group_.pieces[0].time.space().range();
    const isl::pw_aff step = poly::index(space.universe_set(), block_);
    const isl::map numbered = insert_time(space.universe_set().identity(), block_,
                                          step.scale_down(kStepsInBlock).floor().as_map());
    for (Piece& piece : group_.pieces) {
      unbounded_.push_back(isl::map(piece.time.affine_hull()).apply_range(numbered));
      piece.time = piece.time.apply_range(numbered);
    }
  }

  /// Nothing where no instance can move to that end of its block.
  std::optional<Timeline> moved(bool to_end) const {
    Timeline result{.loops = group_.loops};
    bool has_moved = false;
    for (int at = 0; at < std::ssize(group_.pieces); ++at) {
      const Piece& piece = group_.pieces[at];
      const isl::set free = movable(at, to_end);
      has_moved |= !free.is_empty();
      add_parts(piece, free, to_end ? 1 : -1, result);
      add_parts(piece, piece.time.range().subtract(free), 0, result);
    }
    if (!has_moved || result.pieces.size() > kMostPieces) return std::nullopt;
    return result;
  }

 private:
  void add_parts(const Piece& piece, const isl::set& times, int phase, Timeline& result) const {
    const isl::set apart = isl::manage(isl_set_make_disjoint(times.coalesce().release()));
    apart.foreach_basic_set([&](const isl::basic_set& part) {
      if (part.is_empty()) return;
      const isl::map time = piece.time.intersect_range(part);
      const isl::map when = time.domain().space().zero_aff_on_domain().add_constant(phase).as_map();
      result.pieces.push_back({piece.statement,
                               fmt::format("{}.{}", piece.name, result.pieces.size()),
                               insert_time(time, block_ + 1, when)});
    });
  }

  /// Between times: the dependences within a block, in the direction of the move.
  std::optional<isl::map> obstacles(const Piece& own, const Piece& other, bool to_end) const {
    const auto pairs = to_end ? dependences_.between(own, other, block_ + 1)
                              : dependences_.between(other, own, block_ + 1);
    if (!pairs) return std::nullopt;
    const isl::map times =
        (to_end ? *pairs : pairs->reverse()).apply_domain(own.time).apply_range(other.time);
    return equal_up_to(times, block_ + 1);
  }

  /// From each time to those of the block that differ only in the one index that sets the step.
  std::optional<isl::map> lines(int at) const {
    const isl::map& time = unbounded_[at];
    std::optional<isl::map> found;
    const int indices = static_cast<int>(time.domain_tuple_dim());
    for (int index = 0; index < indices; ++index) {
      const isl::map along = isl::manage(isl_map_eliminate(
          time.space().domain().universe_set().identity().release(), isl_dim_out, index, 1));
      const isl::map line = equal_up_to(along.apply_domain(time).apply_range(time), block_ + 1);
      if (line.is_subset(equal_up_to(line, block_ + 2))) continue;
      if (found) return std::nullopt;
      found = line;
    }
    return found;
  }

  /// Only the terms of a sum gain, and only those that fill their line across the block.
  isl::set movable(int at, bool to_end) const {
    const Piece& piece = group_.pieces[at];
    const ir::Statement& statement = kernel_.statements[piece.statement];
    const isl::set all = piece.time.range();
    const std::optional<isl::map> line = lines(at);
    if (!line || !ir::find_running_sum(statement)) return isl::set::empty(all.space());

    const isl::map cells =
        ir::access_relation(kernel_, statement, statement.target).apply_domain(piece.time);
    const isl::map same_sum = cells.apply_range(cells.reverse());
    isl::set free = all;
    for (const Piece& other : group_.pieces) {
      if (const auto pairs = obstacles(piece, other, to_end))
        free = free.subtract((&other == &piece ? pairs->subtract(same_sum) : *pairs).domain());
    }
    const isl::set steps = isl::manage(
        isl_set_eliminate(all.copy(), isl_dim_set, block_ + 2, all.tuple_dim() - block_ - 2));
    free = free.subtract(line->intersect_range(steps.subtract(free)).domain()).coalesce();
    // A term must not pass one of its own sum that stays behind.
    const auto own = obstacles(piece, piece, to_end);
    return !own || free.apply(*own).is_subset(free) ? free : isl::set::empty(all.space());
  }

  const ir::Kernel& kernel_;
  const PieceDependences& dependences_;
  Timeline group_;
  int block_ = 0;                    ///< The dimension of time that counts the blocks.
  std::vector<isl::map> unbounded_;  ///< By piece: its time, also outside its domain.
};

}  // namespace

std::vector<Timeline> other_outer_loops(const Timeline& group,
                                        const PieceDependences& dependences) {
  const std::vector<Member> band = outermost_band(group, dependences);
  std::vector<Timeline> found;
  if (band.size() < 2) return found;
  for (const Member& member : band) found.push_back(led_by(group, {member}));
  Member wavefront;
  Member strip;
  for (std::size_t at = 0; at < group.pieces.size(); ++at) {
    wavefront.push_back(band[0][at].add(band[1][at]));
    strip.push_back(band[0][at].scale_down(kStrip).floor());
  }
  found.push_back(led_by(group, {wavefront}));
  if (band.size() == 2) found.push_back(led_by(group, {strip, wavefront}));
  return found;
}

std::optional<Timeline> split_at_sources(const ir::Kernel& kernel, const Timeline& group) {
  if (group.pieces.size() != 1) return std::nullopt;
  const Piece& whole = group.pieces[0];
  std::vector<isl::set> parts{whole.time.domain()};
  for (const isl::aff& plane : source_planes(kernel, whole, open_loops(group))) {
    const isl::aff zero = plane.scale(0);
    std::vector<isl::set> finer;
    for (const isl::set& part : parts) {
      for (const isl::set& side : {plane.lt_set(zero), plane.eq_set(zero), plane.gt_set(zero)}) {
        if (!part.is_disjoint(side)) finer.push_back(part.intersect(side));
      }
    }
    parts = std::move(finer);
  }
  if (parts.size() == 1 || parts.size() > kMostPieces) return std::nullopt;
  Timeline result{.loops = group.loops};
  for (const isl::set& part : parts) {
    result.pieces.push_back({whole.statement,
                             fmt::format("{}.{}", whole.name, result.pieces.size()),
                             whole.time.intersect_domain(part)});
  }
  return result;
}

std::vector<Timeline> in_blocks_of_steps(const ir::Kernel& kernel, const Timeline& group,
                                         const PieceDependences& dependences) {
  std::vector<Timeline> found;
  Timeline opened = group;
  if (!open_loop(kernel, opened) ||
      value_range(opened.loops.back().extent, opened.loops).high < std::int64_t{2} * kStepsInBlock)
    return found;
  const Blocked blocked(kernel, std::move(opened), dependences);
  for (const bool to_end : {true, false}) {
    if (std::optional<Timeline> moved = blocked.moved(to_end)) found.push_back(*std::move(moved));
  }
  return found;
}

}  // namespace synapse::loops
