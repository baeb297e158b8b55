#include "compiler/schedule/dependence.h"

#include <fmt/format.h>
#include <isl/schedule_node.h>

#include <algorithm>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/isl/memo.h"
#include "compiler/ir/isl/work_limit.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

constexpr std::size_t kRememberedSchedules = 1 << 10;

std::string tuple_name(const isl::map& map, isl_dim_type side) {
  const char* name = isl_map_get_tuple_name(map.get(), side);
  return name != nullptr ? name : "";
}

/// In order of their names, since ISL's own order changes from run to run.
std::vector<isl::map> sorted_maps(const isl::union_map& maps) {
  std::vector<isl::map> list;
  maps.foreach_map([&](const isl::map& map) {
    if (!map.is_empty()) list.push_back(map);
  });
  std::ranges::sort(list, {}, [](const isl::map& map) {
    return std::pair(tuple_name(map, isl_dim_in), tuple_name(map, isl_dim_out));
  });
  return list;
}

struct Example {
  std::string first;
  std::string second;
  std::string parameters;  ///< ` (with N = 2)`, or empty.
};

/// The earliest pair at the smallest sizes, where there is such a thing.
Example example(const isl::map& pairs) {
  const int counts[] = {isl_map_dim(pairs.get(), isl_dim_param),
                        isl_map_dim(pairs.get(), isl_dim_in),
                        isl_map_dim(pairs.get(), isl_dim_out)};
  isl::set points = isl::manage(isl_set_move_dims(pairs.wrap().flatten().release(), isl_dim_set, 0,
                                                  isl_dim_param, 0, counts[0]));
  const isl::set natural = points.lower_bound(points.space().zero_multi_val());
  if (!natural.is_empty()) points = natural.lexmin();
  const isl::multi_val point = points.sample_point().multi_val();
  std::vector<std::string> parts[3];
  for (int part = 0, at = 0; part < 3; ++part) {
    for (int dim = 0; dim < counts[part]; ++dim) parts[part].push_back(text(point.at(at++)));
  }
  for (int dim = 0; dim < counts[0]; ++dim) {
    parts[0][dim] = fmt::format("{} = {}", isl_map_get_dim_name(pairs.get(), isl_dim_param, dim),
                                parts[0][dim]);
  }
  return {fmt::format("{}[{}]", tuple_name(pairs, isl_dim_in), fmt::join(parts[1], ", ")),
          fmt::format("{}[{}]", tuple_name(pairs, isl_dim_out), fmt::join(parts[2], ", ")),
          counts[0] == 0 ? "" : fmt::format(" (with {})", fmt::join(parts[0], ", "))};
}

std::string one_of(const isl::union_set& instances) {
  const Example found = example(sorted_maps(isl::union_map::from_domain(instances)).front());
  return found.first + found.parameters;
}

/// The pairs whose first instance is at a strictly earlier time.
isl::union_map in_order(const isl::union_map& pairs, const isl::union_map& times) {
  isl::union_map result = isl::union_map::empty(context());
  pairs.foreach_map([&](const isl::map& map) {
    const isl::union_map first = times.intersect_domain(map.space().domain());
    const isl::union_map second = times.intersect_domain(map.space().range());
    result = result.unite(
        isl::manage(isl_union_map_lex_lt_union_map(first.copy(), second.copy())).intersect(map));
  });
  return result;
}

/// With many divisions, ISL's numbers grow, and each operation takes a hundred times as long.
unsigned long operations_to_compare(const isl::union_map& a, const isl::union_map& b) {
  constexpr int kManyDivisions = 4;
  int divisions = 0;
  const auto pieces = [&](const isl::union_map& accesses) {
    unsigned long count = 0;
    accesses.foreach_map([&](const isl::map& map) {
      map.foreach_basic_map([&](const isl::basic_map& piece) {
        divisions = std::max(divisions, isl_basic_map_dim(piece.get(), isl_dim_div));
        ++count;
      });
    });
    return count;
  };
  const unsigned long piece_pairs = std::max(1UL, pieces(a) * pieces(b));
  return piece_pairs * (divisions < kManyDivisions ? 500'000 : 50'000);
}

std::optional<std::string> find_miscount(const isl::union_set& instances,
                                         const isl::schedule& schedule,
                                         const isl::union_map& times) {
  constexpr std::string_view kRule = "each instance must run exactly once";
  if (const isl::union_set extra = schedule.domain().subtract(instances); !extra.is_empty()) {
    return fmt::format("{}, but the schedule runs {}, which is no instance", kRule, one_of(extra));
  }
  const isl::union_set missing = instances.subtract(times.domain().intersect(schedule.domain()));
  if (!missing.is_empty()) {
    return fmt::format("{}, but the schedule leaves out {}", kRule, one_of(missing));
  }
  if (!times.is_single_valued()) {
    const isl::union_set twice = times.subtract(times.lexmin()).domain();
    return fmt::format("{}, but the schedule repeats {}", kRule, one_of(twice));
  }
  for (const isl::map& own : sorted_maps(times)) {
    if (own.is_injective()) continue;
    const isl::map later = isl::manage(isl_map_lex_lt(own.space().domain().release()));
    const Example pair = example(own.apply_range(own.reverse()).intersect(later));
    return fmt::format("{}, at a time of its own, but {} and {}{} share one: a loop is missing",
                       kRule, pair.first, pair.second, pair.parameters);
  }
  return std::nullopt;
}

/// Pairs that only the order of a set node's children separates, which no one has to keep.
isl::union_map unordered(const isl::union_map& pairs, const isl::schedule& schedule) {
  isl::union_map result = isl::union_map::empty(context());
  schedule.root().foreach_descendant_top_down([&](const isl::schedule_node& node) {
    if (!node.isa<isl::schedule_node_set>()) return true;
    const isl::union_map outer = node.prefix_schedule_union_map();
    isl::union_map across = pairs.intersect(outer.apply_range(outer.reverse()));
    for (int at = 0; at < static_cast<int>(node.n_children()); ++at) {
      const isl::union_set filter = node.child(at).as<isl::schedule_node_filter>().filter();
      across = across.subtract(across.intersect_domain(filter).intersect_range(filter));
    }
    result = result.unite(across);
    return true;
  });
  return result;
}

std::vector<Dependence> find_dependences(const isl::schedule& order, const isl::union_map& reads,
                                         const isl::union_map& writes, const isl::union_map& sums) {
  const isl::union_map changes = writes.unite(sums);
  const isl::union_map times = order.map().intersect_domain(order.domain());
  std::vector<Dependence> found;
  for (const isl::map& cells :
       sorted_maps(isl::union_map::from_range(changes.range().universe()))) {
    const isl::union_map read = reads.intersect_range(cells.space().range());
    const isl::union_map written = writes.intersect_range(cells.space().range());
    const isl::union_map summed = sums.intersect_range(cells.space().range());
    const isl::union_map changed = written.unite(summed);
    const auto add = [&](Dependence::Kind kind, const isl::union_map& a, const isl::union_map& b) {
      with_tighter_limit(operations_to_compare(a, b), [&] {
        for (const isl::map& map : sorted_maps(in_order(a.apply_range(b.reverse()), times))) {
          found.push_back({kind, tuple_name(cells, isl_dim_out), map.coalesce()});
        }
      });
    };
    add(Dependence::Kind::Raw, changed, read);
    add(Dependence::Kind::War, read, changed);
    add(Dependence::Kind::Waw, written, changed);
    add(Dependence::Kind::Waw, summed, written);
  }
  return found;
}

std::optional<std::string> first_violation(const isl::union_set& instances,
                                           const std::vector<Dependence>& dependences,
                                           const isl::schedule& schedule) {
  const isl::union_map times = schedule.map().intersect_domain(instances);
  if (auto miscount = find_miscount(instances, schedule, times)) return miscount;
  std::vector<isl::map> checked;
  for (const Dependence& dependence : dependences) {
    // An accumulation has the same pairs under all three kinds.
    const auto same = [&](const isl::map& other) {
      return isl_map_plain_is_equal(other.get(), dependence.pairs.get()) == isl_bool_true;
    };
    if (std::ranges::any_of(checked, same)) continue;
    checked.push_back(dependence.pairs);
    const isl::union_map first = times.intersect_domain(dependence.pairs.space().domain());
    const isl::union_map second = times.intersect_domain(dependence.pairs.space().range());
    const isl::union_map broken =
        isl::manage(isl_union_map_lex_ge_union_map(first.copy(), second.copy()))
            .intersect(dependence.pairs)
            .unite(unordered(dependence.pairs, schedule));
    if (broken.is_empty()) continue;
    return "it breaks " + describe({dependence.kind, dependence.buffer, broken.as_map()});
  }
  return std::nullopt;
}

}  // namespace

std::string_view name(Dependence::Kind kind) {
  constexpr std::string_view kNames[] = {"RAW", "WAR", "WAW"};
  return kNames[static_cast<int>(kind)];
}

std::string describe(const Dependence& dependence) {
  const Example pair = example(dependence.pairs);
  return fmt::format("the {} dependence on {}: {} must run before {}{}", name(dependence.kind),
                     dependence.buffer, pair.first, pair.second, pair.parameters);
}

std::vector<Dependence> dependences(const isl::schedule& order, const isl::union_map& reads,
                                    const isl::union_map& writes) {
  return dependences(order, reads, writes, isl::union_map::empty(context()));
}

std::vector<Dependence> dependences(const isl::schedule& order, const isl::union_map& reads,
                                    const isl::union_map& writes, const isl::union_map& sums) {
  static Memo<std::vector<Dependence>> memo(kRememberedSchedules);
  return memo.find_or(Key(order, reads, writes, sums),
                      [&] { return find_dependences(order, reads, writes, sums); });
}

std::vector<Dependence> dependences(const ir::Kernel& kernel) {
  const ir::Accesses all = ir::accesses(kernel);
  return dependences(kernel.order, all.reads, all.may_writes);
}

isl::union_map pairs(const std::vector<Dependence>& dependences,
                     std::optional<Dependence::Kind> kind) {
  isl::union_map all = isl::union_map::empty(context());
  for (const Dependence& dependence : dependences) {
    if (!kind || dependence.kind == *kind) all = all.unite(dependence.pairs);
  }
  return all.coalesce();
}

std::optional<std::string> find_violation(const isl::union_set& instances,
                                          const std::vector<Dependence>& dependences,
                                          const isl::schedule& schedule) {
  static Memo<std::optional<std::string>> memo(kRememberedSchedules);
  Key key(instances, schedule);
  for (const auto& [kind, buffer, pairs] : dependences) key.add(std::tie(kind, buffer, pairs));
  return memo.find_or(key, [&] { return first_violation(instances, dependences, schedule); });
}

void check_schedule(const ir::Kernel& kernel, const isl::schedule& schedule) {
  if (auto reason = find_violation(ir::instances(kernel), dependences(kernel), schedule)) {
    throw UserError("the schedule of {} is refused: {}", kernel.name, *reason);
  }
}

}  // namespace synapse::poly
