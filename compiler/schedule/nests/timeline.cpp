#include "compiler/schedule/nests/timeline.h"

#include <fmt/core.h>
#include <isl/schedule_node.h>
#include <isl/stride_info.h>

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>

#include "compiler/ir/query.h"

namespace synapse::loops {
namespace {

using Pieces = std::vector<Piece>;

int depth(const Timeline& timeline) { return static_cast<int>(timeline.loops.size()); }
int time_dims(const Pieces& pieces) { return static_cast<int>(pieces[0].time.range_tuple_dim()); }

/// Whether the first `known` dimensions fix all the others.
bool is_determined(const isl::set& times, int known) {
  return isl::manage(isl_map_move_dims(isl_map_from_range(times.copy()), isl_dim_in, 0, isl_dim_out,
                                       0, known))
      .is_single_valued();
}

void drop_dim(Pieces& pieces, int dim) {
  for (Piece& piece : pieces) {
    piece.time = isl::manage(isl_map_project_out(piece.time.release(), isl_dim_out, dim, 1));
  }
}

void append_dim(Pieces& pieces, int value) {
  const int dim = time_dims(pieces);
  for (Piece& piece : pieces) {
    piece.time = isl::manage(isl_map_fix_si(isl_map_add_dims(piece.time.release(), isl_dim_out, 1),
                                            isl_dim_out, dim, value));
  }
}

/// Drops the dimensions from `dim` on while they order nothing. Returns whether one is left.
bool skip_idle_dims(Pieces& pieces, int dim) {
  while (dim < time_dims(pieces) && is_determined(busy_times(pieces, dim + 1), dim)) {
    drop_dim(pieces, dim);
  }
  return dim < time_dims(pieces);
}

/// The pieces by their time at `dim`, which is dropped; nothing where a piece has several there.
std::optional<std::map<std::int64_t, Pieces>> by_position(const Pieces& pieces, int dim) {
  std::map<std::int64_t, Pieces> groups;
  for (const Piece& piece : pieces) {
    const isl::set times = piece.time.range();
    const isl::val position = times.dim_min_val(dim);
    if (position.ne(times.dim_max_val(dim))) return std::nullopt;
    groups[position.num_si()].push_back(piece);
  }
  for (auto& [position, group] : groups) drop_dim(group, dim);
  return groups;
}

/// Renumbers dimension `dim`: `old_time` gives its old value from the new times.
void substitute(Pieces& pieces, int dim, const Affine& old_time) {
  const isl::space space = pieces[0].time.space().range();
  const isl::multi_aff change =
      space.identity_multi_aff_on_domain().set_at(dim, to_isl(old_time, space));
  for (Piece& piece : pieces) piece.time = piece.time.preimage_range(change);
}

void remove_stride(Pieces& pieces, int dim) {
  const std::unique_ptr<isl_stride_info, decltype(&isl_stride_info_free)> info(
      isl_set_get_stride_info(busy_times(pieces, dim + 1).get(), dim), isl_stride_info_free);
  const std::int64_t stride = isl::manage(isl_stride_info_get_stride(info.get())).num_si();
  const auto offset = to_affine(isl::manage(isl_stride_info_get_offset(info.get())));
  if (stride > 1 && offset) substitute(pieces, dim, add_scaled(*offset, loop_index(dim, stride)));
}

struct Bounds {
  Affine first;
  Affine last;
};

/// Of the bounds that hold for all the times, the tightest in the middle of the outer loops.
Bounds choose_bounds(const isl::set& times, const Loops& outer) {
  const int dim = static_cast<int>(outer.size());
  const std::vector<double> at = middle(outer);
  Bounds best{{times.dim_min_val(dim).num_si()}, {times.dim_max_val(dim).num_si()}};
  const isl::basic_set hull = isl::manage(isl_set_simple_hull(isl_set_remove_divs(times.copy())));
  for (const Constraint& constraint : constraints(hull)) {
    const Affine value = to_affine(constraint.value).value_or(Affine{});
    const std::int64_t sign = value.coefficient(dim);
    if (sign != 1 && sign != -1) continue;
    const Affine bound = add_scaled(loop_index(dim), value, -sign);
    const bool lower = sign == 1 || constraint.equality;
    const bool upper = sign == -1 || constraint.equality;
    if (lower && evaluate(bound, at) > evaluate(best.first, at)) best.first = bound;
    if (upper && evaluate(bound, at) < evaluate(best.last, at)) best.last = bound;
  }
  return best;
}

/// Makes the dimension inside `outer` count from 0 in steps of 1, and returns its extent.
Affine normalise(Pieces& pieces, const Loops& outer) {
  const int dim = static_cast<int>(outer.size());
  remove_stride(pieces, dim);
  const Bounds bounds = choose_bounds(busy_times(pieces, dim + 1), outer);
  substitute(pieces, dim, add_scaled(bounds.first, loop_index(dim)));
  return add_scaled(add_scaled(bounds.last, bounds.first, -1), {1});
}

/// Of the statement's indices, the first that the loop at `dim` fixes.
std::optional<std::string> index_fixed_by(const ir::Kernel& kernel, const Piece& piece, int dim) {
  const std::vector<std::string> names = ir::index_names(kernel.statements[piece.statement]);
  const auto is_fixed = [&](int index, int loops) {
    const isl::map instances = indices_of(piece, loops).reverse();
    return instances.apply_range(to_isl(loop_index(index), instances.space().range()).as_map())
        .is_single_valued();
  };
  for (int index = 0; index < std::ssize(names); ++index) {
    if (is_fixed(index, dim + 1) && !is_fixed(index, dim)) return names[index];
  }
  return std::nullopt;
}

std::string loop_name(const ir::Kernel& kernel, const Timeline& timeline) {
  std::string name = "tile";
  for (const Piece& piece : timeline.pieces) {
    if (const auto index = index_fixed_by(kernel, piece, depth(timeline))) {
      name = *index;
      break;
    }
  }
  while (std::ranges::count(timeline.loops, name, &tilearray::Loop::name) > 0) name += '_';
  return name;
}

/// Appends the pieces in the order in which one iteration of `dim` loops runs them, if each runs at
/// most once in it.
bool order_iteration(Pieces pieces, int dim, Pieces& ordered) {
  if (!skip_idle_dims(pieces, dim)) {
    ordered.insert(ordered.end(), pieces.begin(), pieces.end());
    return true;
  }
  const auto groups = by_position(pieces, dim);
  return groups && std::ranges::all_of(*groups, [&](const auto& group) {
           return order_iteration(group.second, dim, ordered);
         });
}

ir::Statement over_loops(const ir::Kernel& kernel, const Piece& piece, const Loops& loops) {
  isl::map instances = piece.time.reverse().set_domain_tuple(piece.name);
  for (unsigned loop = 0; loop < loops.size(); ++loop) {
    instances = isl::manage(
        isl_map_set_dim_name(instances.release(), isl_dim_in, loop, loops[loop].name.c_str()));
  }
  // The hull gives one function for the whole domain, whatever its shape.
  const isl::map hull = instances.affine_hull();
  ir::Statement statement = reindex(kernel.statements[piece.statement],
                                    (hull.is_single_valued() ? hull : instances).as_pw_multi_aff(),
                                    instances.domain().coalesce());
  statement.name = piece.name;
  return statement;
}

std::vector<isl::union_set> leaves(const isl::schedule& schedule) {
  std::vector<isl::union_set> found;
  schedule.root().foreach_descendant_top_down([&](const isl::schedule_node& node) {
    if (node.isa<isl::schedule_node_leaf>()) {
      found.push_back(isl::manage(isl_schedule_node_get_domain(node.get())));
    }
    return true;
  });
  return found;
}

}  // namespace

isl::set busy_times(const Pieces& pieces, int count) {
  isl::set times = leading(pieces[0].time.range(), count);
  for (const Piece& piece : pieces | std::views::drop(1)) {
    times = times.unite(leading(piece.time.range(), count));
  }
  return times.coalesce();
}

Timeline make_timeline(const ir::Kernel& kernel, const isl::schedule& schedule, bool by_leaf) {
  const isl::union_map times = schedule.map();
  const std::vector<isl::union_set> parts =
      by_leaf ? leaves(schedule) : std::vector{schedule.domain()};
  Timeline timeline;
  for (const isl::union_set& part : parts) {
    for (int at = 0; at < std::ssize(kernel.statements); ++at) {
      const ir::Statement& statement = kernel.statements[at];
      const isl::set own = part.extract_set(statement.domain.space()).intersect(statement.domain);
      if (own.is_empty()) continue;
      const isl::map time = times.intersect_domain(isl::union_set(own)).as_map().flatten_range();
      timeline.pieces.push_back(
          {.statement = at,
           .name = own.is_equal(statement.domain)
                       ? statement.name
                       : fmt::format("{}.{}", statement.name, timeline.pieces.size()),
           .time = isl::manage(isl_map_reset_tuple_id(time.copy(), isl_dim_out))});
    }
  }
  return timeline;
}

bool open_loop(const ir::Kernel& kernel, Timeline& timeline) {
  const int dim = depth(timeline);
  if (!skip_idle_dims(timeline.pieces, dim) || by_position(timeline.pieces, dim)) return false;
  const Affine extent = normalise(timeline.pieces, timeline.loops);
  timeline.loops.push_back({loop_name(kernel, timeline), extent});
  return true;
}

void open_single_loop(Timeline& timeline) {
  const int dim = depth(timeline);
  for (Piece& piece : timeline.pieces) {
    piece.time = isl::manage(isl_map_fix_si(
        isl_map_insert_dims(piece.time.release(), isl_dim_out, dim, 1), isl_dim_out, dim, 0));
  }
  timeline.loops.push_back({"once", {1}});
}

std::vector<Timeline> in_turn(Timeline timeline) {
  const int dim = depth(timeline);
  if (timeline.pieces.size() == 1) return {timeline};
  if (timeline.pieces.empty()) return {};
  if (!skip_idle_dims(timeline.pieces, dim)) {
    std::vector<Timeline> each;
    for (const Piece& piece : timeline.pieces) each.push_back({{piece}, timeline.loops});
    return each;
  }
  const auto positions = by_position(timeline.pieces, dim);
  if (!positions) return {timeline};
  std::vector<Timeline> groups;
  for (const auto& [position, pieces] : *positions)
    std::ranges::move(in_turn({pieces, timeline.loops}), std::back_inserter(groups));
  return groups;
}

bool concatenate(Timeline& timeline) {
  const int dim = depth(timeline);
  if (!skip_idle_dims(timeline.pieces, dim)) return false;
  auto groups = by_position(timeline.pieces, dim);
  if (!groups) return false;
  const isl::set outer = busy_times(timeline.pieces, dim);
  Pieces joined;
  Affine start;
  bool pending = false;  // Pieces with no loop wait at `start`, where they share an iteration.
  for (auto& [position, group] : *groups) {
    const bool has_loop = skip_idle_dims(group, dim);
    Affine extent;
    if (has_loop) {
      if (pending) ++start.constant;
      extent = normalise(group, timeline.loops);
      // A negative extent would move the next group in front of the earlier ones.
      const std::int64_t least = interval(to_isl(extent, outer.space()), outer).low;
      extent.constant -= std::min<std::int64_t>(least, 0);
    }
    pending = !has_loop;
    while (time_dims(group) < time_dims(timeline.pieces)) append_dim(group, 0);
    append_dim(group, static_cast<int>(position));
    substitute(group, dim, add_scaled(loop_index(dim), start, -1));
    start = add_scaled(start, extent);
    joined.insert(joined.end(), group.begin(), group.end());
  }
  if (by_position(joined, dim)) return false;
  timeline.pieces = joined;
  return true;
}

std::optional<std::vector<ir::Statement>> loop_body(const ir::Kernel& kernel,
                                                    const Timeline& timeline) {
  Pieces ordered;
  if (!order_iteration(timeline.pieces, depth(timeline), ordered)) return std::nullopt;
  std::vector<ir::Statement> body;
  for (const Piece& piece : ordered) body.push_back(over_loops(kernel, piece, timeline.loops));
  return body;
}

std::optional<Loops> own_loops(const ir::Kernel& kernel, const Timeline& timeline) {
  if (timeline.pieces.size() != 1 || !timeline.loops.empty()) return std::nullopt;
  const Piece& piece = timeline.pieces[0];
  const ir::Statement& statement = kernel.statements[piece.statement];
  if (piece.name != statement.name) return std::nullopt;
  const isl::map earlier = isl::manage(isl_map_lex_lt_map(piece.time.copy(), piece.time.copy()));
  if (!earlier.is_subset(isl::manage(isl_map_lex_lt(statement.domain.space().release())))) {
    return std::nullopt;
  }
  Loops loops;
  for (const std::string& name : ir::index_names(statement)) {
    const int dim = static_cast<int>(loops.size());
    loops.push_back({name, {statement.domain.dim_max_val(dim).num_si() + 1}});
  }
  if (!iteration_domain(statement.name, loops).is_equal(statement.domain)) return std::nullopt;
  return loops;
}

isl::map indices_of(const Piece& piece, int count) {
  return isl::manage(isl_map_project_out(piece.time.copy(), isl_dim_out, count,
                                         piece.time.range_tuple_dim() - count));
}

}  // namespace synapse::loops
