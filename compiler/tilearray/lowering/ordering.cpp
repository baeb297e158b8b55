#include "compiler/tilearray/lowering/ordering.h"

#include <algorithm>

#include "compiler/tilearray/check.h"
#include "compiler/tilearray/lowering/memory.h"
#include "compiler/tilearray/overlap.h"

namespace synapse::loops {
namespace {

/// No schedule is this many waves long, and a shorter distance is always safe.
constexpr std::int64_t kFar = 1024;
/// Few schedules are this many waves long.
constexpr int kNear = 32;

isl::map equate(isl::map pairs, int loop) {
  return isl::manage(isl_map_equate(pairs.release(), isl_dim_in, loop, isl_dim_out, loop));
}

/// A lower bound on the iterations from x to y, over [x, y], where `level` is the first loop in
/// which they differ. It is exact for constant extents.
Affine flat_distance(const Graph& graph, int level) {
  const Loops& loops = graph.loops();
  const int count = static_cast<int>(loops.size());
  Affine distance{1};
  std::int64_t weight = 1;
  for (int loop = count - 1; loop >= level; --loop) {
    if (loop > level && graph.ragged.contains(loop)) continue;
    // What x has left of this loop and what y has done of it, or the iterations between them.
    Affine passed = add_scaled(loop_index(count + loop, 1, -1), loop_index(loop), -1);
    if (loop > level) passed = add_scaled(passed, loops[loop].extent);
    distance = add_scaled(distance, passed, weight);
    const std::int64_t fewest = is_constant(loops[loop].extent) ? loops[loop].extent.constant : 1;
    weight = std::min(weight * fewest, kFar);
  }
  return distance;
}

/// The fewest iterations between the two of a pair, among the pairs that go forward.
std::optional<int> shortest_distance(isl::map pairs, const Graph& graph, int shared_loops) {
  std::optional<int> shortest;
  for (int level = shared_loops; level < std::ssize(graph.loops()); ++level) {
    const isl::set carried =
        isl::manage(isl_map_order_lt(pairs.copy(), isl_dim_in, level, isl_dim_out, level))
            .wrap()
            .flatten();
    if (!carried.is_empty()) {
      const isl::val least = carried.min_val(to_isl(flat_distance(graph, level), carried.space()));
      shortest = std::min<std::int64_t>(shortest.value_or(kFar), least.num_si());
    }
    pairs = equate(pairs, level);
  }
  return shortest;
}

/// How many iterations after `leader` the `follower` reads the same element, if that is soon.
std::optional<int> reread_distance(const Node& leader, const Node& follower, int loop) {
  if (leader.stream.tensor != follower.stream.tensor) return std::nullopt;
  for (int distance = 1; distance < kNear; ++distance) {
    const auto meets = [&](const Affine& ahead, const Affine& behind) {
      return ahead.coefficients == behind.coefficients &&
             ahead.constant == behind.constant + distance * behind.coefficient(loop);
    };
    if (std::ranges::equal(leader.stream.subscripts, follower.stream.subscripts, meets)) {
      return distance;
    }
  }
  return std::nullopt;
}

class Orderer {
 public:
  Orderer(Graph& graph, int shared_loops, const std::map<NodeId, int>& carried)
      : graph_(graph),
        shared_(shared_loops),
        carried_(carried),
        carries_(graph.loops().size()),
        conflicts_(graph.loops().size()) {}

  /// `first` does not follow `second` in an iteration.
  void order(NodeId first, NodeId second) {
    const Node& a = graph_.node(first);
    const Node& b = graph_.node(second);
    const bool both_load = a.kind == Node::Kind::Load && b.kind == Node::Kind::Load;
    if (a.stream.tensor != b.stream.tensor || both_load) return;
    const bool is_affine = index_operand(a) == Operand{} && index_operand(b) == Operand{};
    if (is_affine && never_meet(a.stream, b.stream, graph_.loops(), shared_)) return;
    const bool starts_twice = first != second && a.update == Node::Update::Sum;
    if (commutes(a) && commutes(b) && !starts_twice) return;
    if (first == second && !is_new_kind_of_store(first)) return;
    isl::map pairs =
        graph_.accesses.at(first).cells.apply_range(graph_.accesses.at(second).cells.reverse());
    for (int loop = 0; loop < shared_; ++loop) pairs = equate(pairs, loop);
    if (pairs.is_empty()) return;
    starts_a_sum_twice_ |= starts_twice;
    note_carrying_loops(first, second, pairs);
    if (first == second) return;
    if (!pairs.is_disjoint(graph_.iterations.identity())) {
      graph_.builder.order(first, second, 0);
    } else {
      order_later(first, second, pairs);
    }
    order_later(second, first, pairs.reverse());
  }

  OrRefusal<Parallelism> result() const {
    if (starts_a_sum_twice_) return refuse("two stores would each start the same sum");
    // Blocks keep the order along one loop, but only the innermost keeps its distances in them.
    const bool in_one_loop = std::ranges::count(carries_, true) <= 1;
    return Parallelism{carries_, in_one_loop && (!relies_on_distance_ || carries_.back()),
                       conflicts_, wavefront_};
  }

 private:
  /// An unrolled loop's copies of a store each meet themselves in the same iterations.
  bool is_new_kind_of_store(NodeId id) {
    const Node& store = graph_.node(id);
    if (index_operand(store) != Operand{}) return true;
    const isl::set active = graph_.accesses.at(id).cells.domain();
    for (const auto& [other, other_active] : stores_) {
      if (std::ranges::equal(store.stream.subscripts, graph_.node(other).stream.subscripts,
                             tilearray::same_coefficients) &&
          active.is_subset(other_active)) {
        return false;
      }
    }
    stores_.emplace(id, active);
    return true;
  }

  void note_carrying_loops(NodeId first, NodeId second, const isl::map& pairs) {
    const tilearray::Program& program = graph_.builder.program();
    if (const int inner = fastest_loop(graph_.loops()); wavefront_ && inner >= shared_) {
      isl::map in_pass = pairs;
      for (int loop = shared_; loop < inner; ++loop) in_pass = equate(in_pass, loop);
      wavefront_ = in_pass.is_subset(equate(in_pass, inner));
    }
    for (int loop = shared_; loop < std::ssize(carries_); ++loop) {
      if (carries_[loop] || pairs.is_subset(equate(pairs, loop))) continue;
      carries_[loop] = true;
      conflicts_[loop] =
          fmt::format("the {} meets {} in another iteration", describe(program, first),
                      first == second ? "itself" : "the " + describe(program, second));
    }
  }

  void order_later(NodeId before, NodeId after, isl::map pairs) {
    const Loops& loops = graph_.loops();
    if (const auto span = carried_.find(after); span != carried_.end()) {
      for (std::size_t loop = loops.size() - span->second; loop < loops.size(); ++loop) {
        pairs = isl::manage(isl_map_fix_si(pairs.release(), isl_dim_out, loop, 0));
      }
    }
    if (const std::optional<int> distance = shortest_distance(pairs, graph_, shared_)) {
      graph_.builder.order(before, after, *distance);
      if (*distance > 1) relies_on_distance_ = true;
    }
  }

  Graph& graph_;
  int shared_;
  const std::map<NodeId, int>& carried_;
  std::map<NodeId, isl::set> stores_;  ///< One of each kind, and its iterations.
  std::vector<bool> carries_;
  std::vector<std::string> conflicts_;
  bool wavefront_ = true;
  bool relies_on_distance_ = false;
  bool starts_a_sum_twice_ = false;
};

}  // namespace

OrRefusal<Parallelism> try_order_accesses(Graph& graph, int shared_loops,
                                          const std::map<NodeId, int>& carried) {
  std::vector<NodeId> accesses = live_nodes(graph);
  std::erase_if(accesses, [&](NodeId id) { return !graph.accesses.contains(id); });
  Orderer orderer(graph, shared_loops, carried);
  for (std::size_t first = 0; first < accesses.size(); ++first) {
    for (std::size_t second = first; second < accesses.size(); ++second) {
      orderer.order(accesses[first], accesses[second]);
    }
  }
  return orderer.result();
}

void stagger_rereads(Graph& graph) {
  const int loop = fastest_loop(graph.loops());
  if (loop < 0) return;
  std::vector<NodeId> loads = live_nodes(graph);
  std::erase_if(loads, [&](NodeId id) {
    // A load that waits for a store is left alone, so as to lengthen no recurrence.
    const auto delays = [&](const tilearray::Ordering& ordering) {
      return ordering.after == id && ordering.distance < kNear;
    };
    return graph.node(id).kind != Node::Kind::Load || !graph.node(id).operands.empty() ||
           std::ranges::any_of(graph.builder.program().orderings, delays);
  });
  for (NodeId follower : loads) {
    std::map<int, NodeId> leaders;
    for (NodeId leader : loads) {
      const auto distance = reread_distance(graph.node(leader), graph.node(follower), loop);
      if (distance && graph.node(leader).stream != graph.node(follower).stream) {
        leaders[*distance] = leader;
      }
    }
    if (leaders.empty()) continue;
    graph.builder.order(leaders.begin()->second, follower, leaders.begin()->first);
  }
}

}  // namespace synapse::loops
