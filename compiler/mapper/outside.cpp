#include "compiler/mapper/outside.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/mapper/problem.h"
#include "compiler/mapper/router.h"
#include "compiler/mapper/verifier.h"
#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using tilearray::Program;

/// With no values to route, the verifier checks the tiles and times alone.
Program without_values(Program program) {
  const auto drop = [](Operand& operand) {
    if (operand.kind == Operand::Kind::Value) operand = {};
  };
  for (Node& node : program.nodes) {
    std::ranges::for_each(node.operands, drop);
    drop(node.initial);
  }
  return program;
}

class Adoption {
 public:
  Adoption(const OutsideMapping& outside, const Mapped& mapped, const arch::Architecture& arch)
      : outside_(outside),
        arch_(arch),
        fabric_(arch),
        problem_(problem_of(mapped, arch)),
        graph_(problem_.graph),
        ii_(outside.ii),
        places_(mapped.program.nodes.size()),
        placed_(mapped.program),
        is_given_(graph_.edges.size()) {}

  /// Each step relies on what those before it have checked.
  OrRefusal<Mapped> run() {
    for (const auto step : {&Adoption::check_ii, &Adoption::index_places, &Adoption::take_places,
                            &Adoption::check_places, &Adoption::take_paths,
                            &Adoption::check_dependences, &Adoption::route_the_rest}) {
      if (const OrRefusal<void> done = (this->*step)(); !done) return pass_on(done);
    }
    Mapping mapping = assemble();
    if (const auto violation = find_violation({placed_, mapping}, arch_)) {
      return refuse("{}", *violation);
    }
    const Limit lowest = value_or_throw(lowest_ii(problem_, fabric_));
    mapping.optimal = ii_ == lowest.ii;
    mapping.bounds = problem_.bounds;
    mapping.bounds.limit = mapping.optimal ? lowest.cause : "the mapping that was given";
    return Mapped{std::move(problem_.program), std::move(mapping)};
  }

 private:
  int count() const { return static_cast<int>(places_.size()); }
  const OutsideMapping::Place& place(NodeId id) const { return *places_[index(id)]; }
  arch::TileId tile_of(NodeId id) const { return arch_.find_tile(place(id).tile)->id; }
  std::string named(NodeId id) const { return describe(placed_, id); }
  std::string named(const Edge& edge) const {
    return fmt::format("the value from {} to operand {} of {}", named(NodeId{edge.value}),
                       edge.operand, named(edge.consumer));
  }

  OrRefusal<void> check_ii() {
    if (ii_ >= 1 && ii_ <= arch_.control_words()) return {};
    return refuse("II is {}, but must be from 1 to ctrl_mem_items, which is {}", ii_,
                  arch_.control_words());
  }

  OrRefusal<void> index_places() {
    constexpr const char* kAdvice =
        "the graph depends on the kernel, its sizes, the architecture and the compiler's options, "
        "so use those that `--emit graph` had";
    for (const OutsideMapping::Place& given : outside_.places) {
      if (given.node < 0 || given.node >= count()) {
        return refuse("node {} is placed, but the nodes are 0 to {}; {}", given.node, count() - 1,
                      kAdvice);
      }
      if (std::exchange(places_[given.node], &given) != nullptr) {
        return refuse("node {} is placed twice", given.node);
      }
    }
    const auto missing = std::ranges::find(places_, nullptr);
    if (missing == places_.end()) return {};
    const int id = static_cast<int>(missing - places_.begin());
    return refuse("node {} ({}) has no placement; {}", id, operation_name(placed_, NodeId{id}),
                  kAdvice);
  }

  OrRefusal<void> take_places() {
    const int latest = arch_.stages() * ii_ - 1;
    for (int id = 0; id < count(); ++id) {
      const OutsideMapping::Place& given = *places_[id];
      Node& node = placed_.nodes[id];
      const std::optional<arch::Coord> fixed = std::exchange(node.tile, given.tile);
      node.origin = fmt::format("time {} (node {}{}{})", given.time, id,
                                node.origin.empty() ? "" : ", ", node.origin);
      if (arch_.find_tile(given.tile) == nullptr) {
        return refuse("{}: the {}x{} array has no such tile", named(NodeId{id}), arch_.columns(),
                      arch_.rows());
      }
      if (fixed && *fixed != given.tile) {
        return refuse("{}: the program fixes it on tile ({}, {})", named(NodeId{id}), fixed->x,
                      fixed->y);
      }
      if (given.time < 0 || given.time > latest) {
        return refuse("{}: at II {}, a time must be from 0 to {}", named(NodeId{id}), ii_, latest);
      }
    }
    for (const Group& group : graph_.groups) solution_.tiles.push_back(tile_of(group.node));
    for (const Task& task : graph_.tasks) solution_.times.push_back(place(task.node).time);
    solution_.hops.resize(graph_.edges.size());
    return {};
  }

  OrRefusal<void> check_places() {
    const bool names_ports = std::ranges::any_of(
        outside_.places, [](const auto& given) { return given.port || given.context; });
    for (int id = 0; id < count(); ++id) {
      const bool wanted = names_ports && is_stream(placed_.nodes[id]);
      if (places_[id]->port.has_value() == wanted && places_[id]->context.has_value() == wanted) {
        continue;
      }
      return refuse(
          "{}: give a port and a context to every load, count and store and to nothing else, or "
          "leave them all out",
          named(NodeId{id}));
    }
    Mapping mapping = assemble();
    mapping.routes.clear();
    const auto violation = find_violation({without_values(placed_), std::move(mapping)}, arch_);
    if (violation) return refuse("{}", *violation);
    return {};
  }

  OrRefusal<void> take_paths() {
    std::map<std::pair<int, int>, int> edges;
    for (int id = 0; id < std::ssize(graph_.edges); ++id) {
      const Edge& edge = graph_.edges[id];
      if (edge.routed()) edges[{index(edge.consumer), edge.operand}] = id;
    }
    for (const OutsideMapping::Path& path : outside_.paths) {
      const auto found = edges.find({path.consumer, path.operand});
      if (found == edges.end()) {
        return refuse("a route leads to operand {} of node {}, but no routed edge does",
                      path.operand, path.consumer);
      }
      const Edge& edge = graph_.edges[found->second];
      if (is_given_[found->second]) return refuse("{} has two routes", named(edge));
      OrRefusal<std::vector<Hop>> hops = follow(edge, path.moves);
      if (!hops) return refuse("{}: {}", named(edge), hops.error().reason);
      solution_.hops[found->second] = *std::move(hops);
      is_given_[found->second] = true;
    }
    return {};
  }

  /// The last step in which an edge's value may reach its consumer's tile.
  int deadline(const Edge& edge) const {
    const Dependence dependence = dependence_of(problem_, edge);
    return place(edge.consumer).time + dependence.distance * ii_ -
           (dependence.latency - edge.ready);
  }
  int departure(const Edge& edge) const { return solution_.times[edge.from] + edge.ready; }

  OrRefusal<std::vector<Hop>> follow(const Edge& edge,
                                     const std::vector<OutsideMapping::Move>& moves) {
    std::vector<Hop> hops;
    const arch::Tile* tile = &arch_.tile(tile_of(NodeId{edge.value}));
    int time = departure(edge);
    for (const OutsideMapping::Move& move : moves) {
      const OrRefusal<Hop> hop =
          move.link ? over_link(*move.link, *tile, time) : through_register(move, *tile, time);
      if (!hop) return pass_on(hop);
      hops.push_back(*hop);
      time = hop->end;
      if (move.link) tile = &arch_.tile(arch_.link(hop->link).to);
      if (time > deadline(edge)) break;
      lacks_indices_ |= !move.link && !move.index;
    }
    const bool may_wait = is_drained(problem_, edge);
    if (tile->id != tile_of(edge.consumer) || time > deadline(edge) ||
        (time < deadline(edge) && !may_wait)) {
      return refuse(
          "its route reaches tile ({}, {}) at step {}, but must reach its user {} step {}",
          tile->at.x, tile->at.y, time, may_wait ? "by" : "at", deadline(edge));
    }
    return hops;
  }

  OrRefusal<Hop> over_link(int number, const arch::Tile& tile, int time) const {
    const arch::LinkId id{number};
    if (std::ranges::find(tile.outputs, id) == tile.outputs.end()) {
      return refuse("it is on tile ({}, {}) at step {}, and no link {} starts there", tile.at.x,
                    tile.at.y, time, number);
    }
    return Hop{.start = time, .end = time + arch_.link(id).latency, .link = id};
  }

  OrRefusal<Hop> through_register(const OutsideMapping::Move& move, const arch::Tile& tile,
                                  int time) const {
    const int cell = move.index.value_or(0);
    if (move.file < 0 || move.file >= tile.register_files || cell < 0 || cell >= tile.file_depth) {
      return refuse("tile ({}, {}) has no register {} in file {}", tile.at.x, tile.at.y, cell,
                    move.file);
    }
    const int longest = tile.file_depth * ii_;
    if (move.until <= time || move.until > time + longest) {
      return refuse(
          "it enters a register of tile ({}, {}) at step {}, so `until` must be from {} to {}, "
          "not {}",
          tile.at.x, tile.at.y, time, time + 1, time + longest, move.until);
    }
    return Hop{.kind = Hop::Kind::Register,
               .start = time,
               .end = move.until,
               .tile = tile.id,
               .file = move.file,
               .write_index = cell};
  }

  /// The fewest steps in which an edge's value gets from tile to tile.
  int least_travel(const Edge& edge) const {
    if (!edge.routed()) return 0;
    const int distance = fabric_.distance(tile_of(NodeId{edge.value}), tile_of(edge.consumer));
    return edge.delay(distance) - edge.ready - edge.lead;
  }

  OrRefusal<void> check_dependences() {
    for (int id = 0; id < std::ssize(graph_.edges); ++id) {
      const Edge& edge = graph_.edges[id];
      if (!is_operand(graph_, edge) || is_given_[id]) continue;
      const auto [from, distance, latency] = dependence_of(problem_, edge);
      if (!edge.routed() && tile_of(from) != tile_of(edge.consumer)) {
        return refuse("{} must be on the tile of its user, {}", named(from), named(edge.consumer));
      }
      const int travel = least_travel(edge);
      if (travel >= Fabric::kUnreachable) return refuse("{}: no links lead there", named(edge));
      const int earliest = place(from).time + latency + travel - distance * ii_;
      if (place(edge.consumer).time >= earliest) continue;
      return refuse(
          "{} is too early for the value of {}: with latency {}, travel {}, distance {} and II {}, "
          "its time must be at least {}",
          named(edge.consumer), named(from), latency, travel, distance, ii_, earliest);
    }
    return {};
  }

  OrRefusal<void> route_the_rest() {
    FixedRoutes fixed{is_given_, std::vector<int>(graph_.edges.size())};
    bool lacks_routes = false;
    for (int id = 0; id < std::ssize(graph_.edges); ++id) {
      const Edge& edge = graph_.edges[id];
      lacks_routes |= edge.routed() && !is_given_[id];
      if (!is_drained(problem_, edge)) continue;
      const int arrival = departure(edge) + least_travel(edge);
      solution_.times[edge.to] = arrival - edge.distance * ii_;
      fixed.graces[id] = deadline(edge) - arrival;
    }
    if (lacks_routes || lacks_indices_) {
      const std::vector<int> blocked = route_at_times(graph_, fabric_, ii_, fixed, solution_);
      if (!blocked.empty()) return refuse("{}", explain_blocked(blocked));
    }
    // A drain captures its value when that arrives.
    for (int id = 0; id < std::ssize(graph_.edges); ++id) {
      const Edge& edge = graph_.edges[id];
      if (!is_drained(problem_, edge)) continue;
      const std::vector<Hop>& hops = solution_.hops[id];
      solution_.times[edge.to] =
          (hops.empty() ? departure(edge) : hops.back().end) - edge.distance * ii_;
    }
    return {};
  }

  std::string explain_blocked(const std::vector<int>& edges) const {
    constexpr std::size_t kNamed = 4;
    std::string text = fmt::format("at II {}, found no free links and registers for", ii_);
    for (std::size_t i = 0; i < std::min(edges.size(), kNamed); ++i) {
      text += "\n  " + named(graph_.edges[edges[i]]);
    }
    if (edges.size() > kNamed) text += fmt::format("\n  and {} more", edges.size() - kNamed);
    return text + "\nleave more steps between these nodes, move them, or raise II";
  }

  /// The solution so far, with every node as it was given.
  Mapping assemble() const {
    Mapping mapping = make_mapping(graph_, ii_, solution_);
    mapping.min_period = std::max(mapping.min_period, outside_.min_period);
    for (int id = 0; id < count(); ++id) {
      Placement& placement = mapping.placements[id];
      placement = {tile_of(NodeId{id}), places_[id]->time,
                   places_[id]->port.value_or(placement.port),
                   places_[id]->context.value_or(placement.context)};
    }
    return mapping;
  }

  const OutsideMapping& outside_;
  const arch::Architecture& arch_;
  Fabric fabric_;
  Problem problem_;
  const Graph& graph_;
  int ii_;
  std::vector<const OutsideMapping::Place*> places_;  ///< By node.
  /// The program with each node's given tile, and its time in its origin, so that every message
  /// about a node has both.
  Program placed_;
  Solution solution_;
  std::vector<bool> is_given_;  ///< By edge: whether its route is.
  bool lacks_indices_ = false;
};

}  // namespace

OrRefusal<Mapped> adopt(const OutsideMapping& outside, const Mapped& mapped,
                        const arch::Architecture& arch) {
  return Adoption(outside, mapped, arch).run();
}

}  // namespace synapse::mapper
