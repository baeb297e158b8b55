#include "compiler/mapper/encoder.h"

#include <algorithm>
#include <array>

#include "arch/encoding.h"
#include "compiler/mapper/graph.h"
#include "support/error.h"

namespace synapse::mapper {
namespace {

using arch::Source;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using Kind = Node::Kind;

arch::StreamMode mode_of(const Node& node) {
  if (node.kind == Kind::Count) return arch::StreamMode::Count;
  if (node.exits) return arch::StreamMode::Exit;
  if (node.kind == Kind::Load || node.update == Node::Update::Overwrite) {
    return arch::StreamMode::Access;
  }
  return ir::is_float(node.type) ? arch::StreamMode::AddFloat : arch::StreamMode::AddInt;
}

class Encoder {
 public:
  Encoder(const Mapped& mapped, const arch::Architecture& arch, const std::vector<int>& levels)
      : program_(mapped.program),
        mapping_(mapped.mapping),
        arch_(arch),
        levels_(levels),
        ii_(mapping_.ii),
        routes_(program_.nodes.size()),
        tiles_(arch.tile_id_count()) {
    for (const Route& route : mapping_.routes)
      routes_.at(index(route.consumer)).at(route.operand - Route::kInitial) = &route;
  }

  Encoded run() {
    const int count = static_cast<int>(program_.nodes.size());
    for (int id = 0; id < count; ++id) shift_ = std::max(shift_, -first_action(NodeId{id}));
    for (int id = 0; id < count; ++id) encode_node(NodeId{id});
    for (const Route& route : mapping_.routes) encode_route(route);
    return std::move(encoded_);
  }

 private:
  const Placement& placed(NodeId id) const { return mapping_.placements[index(id)]; }
  const Operand& operand_of(NodeId id, int position) const {
    const Node& node = program_.node(id);
    static constexpr Operand kAbsent;
    if (position == Route::kInitial) return node.initial;
    return position < std::ssize(node.operands) ? node.operands[position] : kAbsent;
  }

  const std::vector<Hop>& hops_to(NodeId id, int position) const {
    const Route* const route = routes_[index(id)].at(position - Route::kInitial);
    if (route == nullptr) throw InternalError("an operand of node {} has no route", index(id));
    return route->hops;
  }

  /// When a drain's first operand is on its crossbar.
  int arrival(NodeId drain) const {
    const Operand& operand = operand_of(drain, 0);
    const std::vector<Hop>& hops = hops_to(drain, 0);
    const int made = placed(operand.node).time + steps_to_value(program_.node(operand.node), arch_);
    return (hops.empty() ? made : hops.back().end) - operand.distance * ii_;
  }

  /// The step of a node's earliest request or trigger.
  int first_action(NodeId id) const {
    const Kind kind = program_.node(id).kind;
    if (kind == Kind::Drain) return arrival(id) - ii_;
    return placed(id).time - (kind == Kind::Load || kind == Kind::Count);
  }

  int slot(int time) const { return (time + shift_) % ii_; }
  int stage(int time) const { return (time + shift_) / ii_; }
  arch::ControlWord& word(arch::TileId tile, int time) {
    arch::TileConfiguration*& own = tiles_.at(index(tile));
    if (own == nullptr) own = &encoded_.configuration[tile];
    return own->words[slot(time)];
  }
  /// Fires at `time` of each iteration in which the `loops` innermost loops start again.
  arch::Trigger trigger(int loops, int time) const { return {1 + levels_.at(loops), stage(time)}; }

  Source source_after(const Hop& hop) const {
    if (hop.kind == Hop::Kind::Link) return {Source::Kind::Input, arch_.link(hop.link).to_port};
    return {Source::Kind::File, hop.file};
  }

  /// Where a node's value is on its own tile.
  Source source_of(NodeId id) const {
    while (program_.node(id).kind == Kind::Forward) {
      const std::vector<Hop>& hops = hops_to(id, 0);
      if (!hops.empty()) return source_after(hops.back());
      id = operand_of(id, 0).node;
    }
    const Node& node = program_.node(id);
    switch (node.kind) {
      case Kind::Compute:
        return arch::result_source(arch_, node.opcode);
      case Kind::Hold:
        return {Source::Kind::Stationary};
      case Kind::Drain:
        return {Source::Kind::Tap};
      default:
        return {placed(id).port == 0 ? Source::Kind::Load0 : Source::Kind::Load1};
    }
  }

  /// Where a node finds an operand. This also puts a constant in the node's control word.
  Source fetch(NodeId id, int position) {
    const Operand& operand = operand_of(id, position);
    const Placement& placement = placed(id);
    switch (operand.kind) {
      case Operand::Kind::None:
        return {};
      case Operand::Kind::Constant:
        if (operand.bits == 0) return {Source::Kind::Zero};
        word(placement.tile, placement.time).immediate = operand.bits;
        return {Source::Kind::Immediate};
      case Operand::Kind::Element:
        encoded_.bindings.push_back(
            {placement.tile, slot(placement.time), operand.tensor, operand.offset});
        return {Source::Kind::Immediate};
      case Operand::Kind::Value:
        break;
    }
    if (program_.node(operand.node).kind == Kind::Hold) {
      const int time = placement.time + steps_to_operand(program_.node(id), position, arch_);
      word(placement.tile, time).swap = trigger(program_.period_loops, time);
    }
    const std::vector<Hop>& hops = hops_to(id, position);
    return hops.empty() ? source_of(operand.node) : source_after(hops.back());
  }

  void encode_node(NodeId id) {
    const Node& node = program_.node(id);
    const auto [tile, time, port, context] = placed(id);
    switch (node.kind) {
      case Kind::Compute:
        return encode_computation(id, word(tile, time));
      case Kind::Forward:
        return;
      case Kind::Hold:
        return encode_capture(id, time + node.position * ii_);
      case Kind::Drain:
        word(tile, time).swap = trigger(program_.period_loops, time - (1 + node.position) * ii_);
        word(tile, time).tapped = fetch(id, 1);
        return encode_capture(id, first_action(id));
      default:
        return encode_stream(id);
    }
  }

  void encode_computation(NodeId id, arch::ControlWord& control) {
    const Node& node = program_.node(id);
    control.opcode = node.opcode;
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      control.operands[position] = fetch(id, position);
    }
    if (node.initial.kind == Operand::Kind::None) return;
    control.initial = fetch(id, Route::kInitial);
    control.restart = trigger(node.restart_loops, placed(id).time);
  }

  void encode_capture(NodeId id, int time) {
    arch::ControlWord& control = word(placed(id).tile, time);
    control.capture = trigger(program_.period_loops, time);
    control.captured = fetch(id, 0);
  }

  void encode_stream(NodeId id) {
    const Node& node = program_.node(id);
    const Placement& placement = placed(id);
    const int time = first_action(id);
    const bool stores = node.kind == Kind::Store;
    arch::ControlWord& control = word(placement.tile, time);
    control.streams[placement.port] = {true, placement.context, fetch(id, stores ? 1 : 0)};
    if (stores) control.stored = fetch(id, 0);
    encoded_.configuration[placement.tile].streams[placement.port][placement.context] = {
        .stage = stage(time), .mode = mode_of(node), .predicated = node.predicated};
    encoded_.streams.push_back({id, placement.tile, placement.port, placement.context});
    if (stores) encoded_.drain = std::max(encoded_.drain, stage(time));
  }

  void encode_route(const Route& route) {
    Source source = source_of(operand_of(route.consumer, route.operand).node);
    for (const Hop& hop : route.hops) {
      if (hop.kind == Hop::Kind::Link) {
        const arch::Link& link = arch_.link(hop.link);
        grown(word(link.from, hop.start).outputs, link.from_port) = source;
      } else {
        encode_register(hop, source);
      }
      source = source_after(hop);
    }
  }

  /// The shift moves steps across waves, so the indices are worked out again from the cell.
  void encode_register(const Hop& hop, Source source) {
    const int depth = arch_.tile(hop.tile).file_depth;
    const auto index_at = [&](int time) {
      return ((hop.write_index + hop.start / ii_ - stage(time)) % depth + depth) % depth;
    };
    arch::FileControl& writer = grown(word(hop.tile, hop.start).files, hop.file);
    writer.write = source;
    writer.write_index = index_at(hop.start);
    grown(word(hop.tile, hop.end).files, hop.file).read_index = index_at(hop.end);
  }

  template <typename T>
  static T& grown(std::vector<T>& items, std::size_t position) {
    if (items.size() <= position) items.resize(position + 1);
    return items[position];
  }

  const tilearray::Program& program_;
  const Mapping& mapping_;
  const arch::Architecture& arch_;
  const std::vector<int>& levels_;
  int ii_;
  int shift_ = 0;  ///< From a placement's time to the hardware's, which is never negative.
  std::vector<std::array<const Route*, 4>> routes_;  ///< By node: `initial`, and then the operands.
  std::vector<arch::TileConfiguration*> tiles_;      ///< By id, in `encoded_`.
  Encoded encoded_;
};

}  // namespace

Encoded encode(const Mapped& mapped, const arch::Architecture& arch,
               const std::vector<int>& levels) {
  return Encoder(mapped, arch, levels).run();
}

}  // namespace synapse::mapper
