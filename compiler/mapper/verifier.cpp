#include "compiler/mapper/verifier.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <tuple>

#include "compiler/tilearray/check.h"
#include "support/error.h"

namespace synapse::mapper {
namespace {

using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using Kind = Node::Kind;

/// Far beyond any schedule, and small enough that no sum of times overflows.
constexpr int kLatestTime = 1 << 24;

struct Violation {
  std::string message;
};

// clang-format off
enum class Resource : std::uint8_t {
  Unit, Immediate, Port, Context, Stationary, Link, WritePort, ReadPort, Cell,
};
constexpr std::string_view kResourceNames[] = {
  "unit", "immediate", "stream port", "stream context", "stationary register", "link",
  "register write port", "register read port", "register",
};
// clang-format on

/// What a resource is used for. Uses with equal purposes do not collide.
using Purpose = std::tuple<std::int64_t, std::int64_t, std::int64_t>;

class Verifier {
 public:
  Verifier(const Mapped& mapped, const arch::Architecture& arch)
      : program_(mapped.program), mapping_(mapped.mapping), arch_(arch), ii_(mapping_.ii) {}

  void run() {
    if (ii_ < 1 || ii_ > arch_.control_words()) {
      throw Violation{
          fmt::format("II is {}, but ctrl_mem_items is {}", ii_, arch_.control_words())};
    }
    if (mapping_.placements.size() != program_.nodes.size()) {
      throw Violation{fmt::format("{} operations have {} placements", program_.nodes.size(),
                                  mapping_.placements.size())};
    }
    for (const Route& route : mapping_.routes) index_route(route);
    for_each_node(&Verifier::check_placement);
    for_each_node(&Verifier::check_operands);
    for_each_node(&Verifier::check_sources);
    for (const tilearray::Ordering& ordering : program_.orderings) check_ordering(ordering);
    if ((last_step_ - first_step_) / ii_ >= arch_.stages()) {
      throw Violation{fmt::format("the schedule is {} steps long, but the array remembers {} waves",
                                  last_step_ - first_step_ + 1, arch_.stages())};
    }
  }

 private:
  void for_each_node(void (Verifier::*check)()) {
    for (int id = 0; id < std::ssize(program_.nodes); ++id) {
      id_ = NodeId{id};
      (this->*check)();
    }
  }

  const Node& node() const { return program_.node(id_); }
  const Placement& placed(NodeId id) const { return mapping_.placements[index(id)]; }
  const Operand& operand_at(int position) const {
    return position == Route::kInitial ? node().initial : node().operands[position];
  }
  /// The step whose control word holds a node, and in which a stream makes its request.
  int issue_time(NodeId id) const {
    const Kind kind = program_.node(id).kind;
    return placed(id).time - (kind == Kind::Load || kind == Kind::Count);
  }
  /// The step in which the node takes an operand from the crossbar.
  int read_time(int position) const {
    if (node().kind != Kind::Compute) return issue_time(id_);
    const int sink = position == Route::kInitial ? 0 : position;
    return issue_time(id_) + arch_.operand_delay(node().opcode, sink);
  }
  int slot(int time) const { return (time + ii_) % ii_; }

  template <typename... Args>
  void require(bool holds, fmt::format_string<Args...> format, Args&&... args) const {
    if (holds) return;
    throw Violation{describe(program_, id_) + ": " +
                    fmt::format(format, std::forward<Args>(args)...)};
  }

  /// `where` is a tile or a link, `which` a port or file of it, and `when` a slot or a context.
  void use(Resource resource, int where, int which, int when, Purpose purpose) {
    const auto [first, is_new] = uses_.try_emplace({resource, where, which, when}, purpose, id_);
    if (is_new || first->second.first == purpose) return;
    require(false, "it needs the same {} as {}, at the same time",
            kResourceNames[static_cast<int>(resource)], describe(program_, first->second.second));
  }

  void use_alone(Resource resource, int which, int when) {
    use(resource, index(placed(id_).tile), which, when, {index(id_), 0, 0});
  }

  /// The node keeps a value in the shadow register for that many steps up to its time.
  void use_shadow(std::int64_t steps) {
    for (int ago = 0; ago < std::min<std::int64_t>(steps, ii_); ++ago) {
      use_alone(Resource::Stationary, 0, slot(placed(id_).time - ago));
    }
  }

  void index_route(const Route& route) {
    if (index(route.consumer) < 0 || index(route.consumer) >= std::ssize(program_.nodes)) {
      throw Violation{"a route leads to no operation"};
    }
    id_ = route.consumer;
    require(route.operand >= Route::kInitial && route.operand < std::ssize(node().operands) &&
                operand_at(route.operand).kind == Operand::Kind::Value,
            "a route leads to operand {}, which is no value", route.operand);
    require(routes_.emplace(std::pair(id_, route.operand), &route).second,
            "operand {} has two routes", route.operand);
  }

  void check_placement() {
    const Placement& placement = placed(id_);
    const arch::Tile* tile = arch_.find_tile(placement.tile);
    require(tile != nullptr, "the array has no tile {}", index(placement.tile));
    require(!node().tile || *node().tile == tile->at, "it is mapped on tile ({}, {})", tile->at.x,
            tile->at.y);
    require(placement.time >= 0 && placement.time < kLatestTime, "its time is {}", placement.time);
    first_step_ = std::min(first_step_, issue_time(id_));
    last_step_ = std::max(last_step_, issue_time(id_));
    if (node().beside) {
      const Placement& other = placed(*node().beside);
      require(other.tile == placement.tile && other.time == placement.time,
              "its forward is not beside it");
    }
    if (node().kind == Kind::Compute) {
      require(tile->supports(node().opcode), "tile ({}, {}) lacks its unit", tile->at.x,
              tile->at.y);
      use_alone(Resource::Unit, 0, slot(placement.time));
    } else if (node().kind == Kind::Hold || node().kind == Kind::Drain) {
      use_shadow(node().kind == Kind::Hold ? ii_ : 1);
    } else if (node().kind != Kind::Forward) {
      check_stream(placement, *tile);
    }
  }

  void check_stream(const Placement& placement, const arch::Tile& tile) {
    const bool stores = node().kind == Kind::Store;
    const bool indexed = node().operands.size() > (stores ? 1 : 0) &&
                         node().operands.back().kind != Operand::Kind::None;
    require(indexed ? tile.has_indexed_memory() : tile.has_memory(), "tile ({}, {}) lacks '{}'",
            tile.at.x, tile.at.y, indexed ? "mem_indexed" : "mem");
    require(stores ? placement.port == arch::kStorePort
                   : placement.port >= 0 && placement.port < arch::kLoadPorts,
            "it cannot use stream port {}", placement.port);
    require(placement.context >= 0 && placement.context < arch_.stream_contexts(),
            "there is no stream context {}", placement.context);
    use_alone(Resource::Port, placement.port, slot(issue_time(id_)));
    use_alone(Resource::Context, placement.port, placement.context);
  }

  void check_operands() {
    for (int position = Route::kInitial; position < std::ssize(node().operands); ++position) {
      const Operand& operand = operand_at(position);
      if (operand.kind == Operand::Kind::Value) {
        check_value(operand, position);
      } else if (operand.kind != Operand::Kind::None) {
        check_constant(operand);
      }
    }
  }

  void check_constant(const Operand& operand) {
    require(node().kind == Kind::Compute || node().kind == Kind::Store,
            "its operands must be values");
    const bool is_element = operand.kind == Operand::Kind::Element;
    if (!is_element && operand.bits == 0) return;
    use(Resource::Immediate, index(placed(id_).tile), 0, slot(issue_time(id_)),
        is_element ? Purpose{1, operand.tensor, operand.offset} : Purpose{0, operand.bits, 0});
  }

  void check_value(const Operand& operand, int position) {
    const auto route = routes_.find({id_, position});
    require(route != routes_.end(), "operand {} has no route", position);
    const Node& producer = program_.node(operand.node);
    arch::TileId at = placed(operand.node).tile;
    int time = placed(operand.node).time;
    if (producer.kind == Kind::Compute) time += arch_.latency(producer.opcode) - 1;
    if (producer.kind == Kind::Load || producer.kind == Kind::Count)
      time += arch_.load_latency() - 1;
    for (const Hop& hop : route->second->hops) {
      require(producer.kind != Kind::Hold, "a held value cannot travel");
      require(hop.start == time, "operand {} is there at step {}, but moves on at step {}",
              position, time, hop.start);
      at = hop.kind == Hop::Kind::Link ? check_link(hop, at, operand.node)
                                       : check_register(hop, at, operand.node);
      time = hop.end;
    }
    require(at == placed(id_).tile, "operand {} arrives on another tile", position);
    const std::int64_t wanted = read_time(position) + std::int64_t{operand.distance} * ii_;
    if (producer.kind == Kind::Hold) {
      check_shadow(time, wanted, producer.position);
      require(swaps_.emplace(id_, wanted).first->second == wanted,
              "it reads a held value in two different steps");
      last_step_ = std::max(last_step_, read_time(position));
    } else if (node().kind == Kind::Drain && position == 0) {
      check_shadow(time, wanted, node().position);
      use_shadow(wanted - time - std::int64_t{node().position} * ii_);
      first_step_ = std::min<std::int64_t>(first_step_, time - (operand.distance + 1LL) * ii_);
    } else {
      require(time == wanted, "operand {} arrives at step {}, but is used at step {}", position,
              time, wanted);
    }
  }

  /// A value in the shadow register must be there before the swap, and stay until it.
  void check_shadow(std::int64_t arrival, std::int64_t swap, std::int64_t position) const {
    const std::int64_t capture = arrival + position * ii_;
    require(capture < swap, "its value is captured at step {}, but swapped in at step {}", capture,
            swap);
    require(
        position < mapping_.min_period && swap <= capture + std::int64_t{mapping_.min_period} * ii_,
        "it needs a longer period than {}", mapping_.min_period);
  }

  arch::TileId check_link(const Hop& hop, arch::TileId at, NodeId value) {
    require(index(hop.link) >= 0 && index(hop.link) < std::ssize(arch_.links()),
            "the array has no link {}", index(hop.link));
    const arch::Link& link = arch_.link(hop.link);
    require(link.from == at, "link {} does not start where its value is", link.neura_id);
    require(hop.end == hop.start + link.latency, "link {} takes {} steps", link.neura_id,
            link.latency);
    use(Resource::Link, index(hop.link), 0, slot(hop.start), {index(value), hop.start, 0});
    return link.to;
  }

  /// Iteration i writes cell c + i, i * II steps later. So two steps of two values meet in a cell
  /// exactly when time - cell * II is the same for both, modulo a whole rotation.
  arch::TileId check_register(const Hop& hop, arch::TileId at, NodeId value) {
    const arch::Tile& tile = arch_.tile(at);
    require(hop.tile == at, "a register is not on the tile where its value is");
    require(hop.file >= 0 && hop.file < tile.register_files && hop.write_index >= 0 &&
                hop.write_index < tile.file_depth,
            "tile ({}, {}) has no register {} in file {}", tile.at.x, tile.at.y, hop.write_index,
            hop.file);
    const int rotation = tile.file_depth * ii_;
    require(hop.end > hop.start && hop.end <= hop.start + rotation,
            "a register cannot keep a value from step {} to step {}", hop.start, hop.end);
    use(Resource::WritePort, index(at), hop.file, slot(hop.start),
        {index(value), hop.start, hop.write_index});
    use(Resource::ReadPort, index(at), hop.file, slot(hop.end), {index(value), hop.end, 0});
    const int cell = (hop.write_index + hop.start / ii_) % tile.file_depth;
    for (int time = hop.start + 1; time <= hop.end; ++time) {
      use(Resource::Cell, index(at), hop.file, (time + rotation - cell * ii_) % rotation,
          {index(value), time, 0});
    }
    return at;
  }

  /// The node whose own crossbar source an operand reads, through any forwards; or none, where the
  /// value comes from a link or a register.
  const Node* direct_source(int position) const {
    NodeId user = id_;
    const Operand* operand = &operand_at(position);
    for (std::size_t steps = 0; steps <= program_.nodes.size(); ++steps) {
      if (!routes_.at({user, position})->hops.empty()) return nullptr;
      const Node& producer = program_.node(operand->node);
      if (producer.kind != Kind::Forward) return &producer;
      user = operand->node;
      operand = &producer.operands[position = 0];
    }
    require(false, "its value comes from a cycle of forwards");
    return nullptr;
  }

  void check_sources() {
    for (int position = Route::kInitial; position < std::ssize(node().operands); ++position) {
      if (operand_at(position).kind != Operand::Kind::Value) continue;
      const Node* source = direct_source(position);
      if (!source) continue;
      const bool is_tapped = node().kind == Kind::Drain && position == 1;
      const bool is_result = source->kind == Kind::Compute && arch_.latency(source->opcode) == 1;
      require(!is_result || !(is_tapped || node().kind == Kind::Compute),
              "it reads its own tile's result in the step that computes it");
      require(source->kind != Kind::Drain || !is_tapped, "its tap reads itself");
    }
  }

  void check_ordering(const tilearray::Ordering& ordering) {
    id_ = ordering.after;
    const std::int64_t after = issue_time(ordering.after) + std::int64_t{ordering.distance} * ii_;
    if (after > issue_time(ordering.before)) return;
    require(false, "it reaches memory at step {}, but must follow {} at step {}", after,
            describe(program_, ordering.before), issue_time(ordering.before));
  }

  const tilearray::Program& program_;
  const Mapping& mapping_;
  const arch::Architecture& arch_;
  int ii_;
  NodeId id_{};
  int first_step_ = 0;
  int last_step_ = 0;
  std::map<std::pair<NodeId, int>, const Route*> routes_;
  std::map<NodeId, std::int64_t> swaps_;  ///< By the user of a hold.
  std::map<std::tuple<Resource, int, int, int>, std::pair<Purpose, NodeId>> uses_;
};

}  // namespace

std::optional<std::string> find_violation(const Mapped& mapped, const arch::Architecture& arch) {
  try {
    Verifier(mapped, arch).run();
  } catch (const Violation& violation) {
    return violation.message;
  }
  return std::nullopt;
}

}  // namespace synapse::mapper
