#include "compiler/mapper/listing.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <map>
#include <set>

#include "arch/encoding.h"
#include "compiler/mapper/graph.h"

namespace synapse::mapper {
namespace {

using arch::Opcode;
using tilearray::Affine;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using tilearray::Program;
using tilearray::Stream;
using Kind = Node::Kind;
using Words = std::vector<std::string>;

/// Longer streams print their subscripts, not each offset.
constexpr std::int64_t kMostOffsets = 16;

std::string mnemonic(const Node& node) {
  constexpr std::string_view kKinds[] = {"",         "LOAD", "STORE", "COUNTER",
                                         "DATA_MOV", "HOLD", "DRAIN"};
  if (node.exits) return "STORE_EXIT";
  if (node.kind == Kind::Store && node.update != Node::Update::Overwrite) {
    return node.update == Node::Update::Add ? "STORE_ADD" : "STORE_SUM";
  }
  if (node.kind != Kind::Compute) return std::string(kKinds[static_cast<int>(node.kind)]);
  if (node.opcode == Opcode::Mov && node.operands[0].kind != Operand::Kind::Value)
    return "CONSTANT";
  const arch::Operation& operation = node.operation();
  std::string name(operation.neura.mnemonic.empty() ? operation.name : operation.neura.mnemonic);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

std::string affine_text(const Program& program, const Affine& affine) {
  std::string text;
  const auto add = [&](std::int64_t factor, const std::string& name) {
    if (factor == 0) return;
    if (factor < 0 || !text.empty()) text += text.empty() ? "-" : factor < 0 ? " - " : " + ";
    if (name.empty() || std::abs(factor) != 1) {
      text += fmt::format("{}{}", std::abs(factor), name.empty() ? "" : "*");
    }
    text += name;
  };
  for (std::size_t loop = 0; loop < program.loops.size(); ++loop) {
    add(affine.coefficient(loop), program.loops[loop].name);
  }
  add(affine.position, "place");
  add(affine.constant, "");
  return text.empty() ? "0" : text;
}

/// The row-major offsets of a short stream that runs in every iteration, or else none.
std::vector<std::int64_t> list_offsets(const Program& program, const Stream& stream) {
  if (!stream.guards.empty() || stream.window != Stream::Window::All) return {};
  std::int64_t iterations = 1;
  for (const tilearray::Loop& loop : program.loops) {
    const bool is_fixed = std::ranges::all_of(loop.extent.coefficients, std::logical_not());
    if (!is_fixed || loop.extent.constant < 1 || loop.extent.constant > kMostOffsets / iterations) {
      return {};
    }
    iterations *= loop.extent.constant;
  }
  std::vector<std::int64_t> offsets(iterations);
  const ir::Shape& shape = program.tensors[stream.tensor].shape;
  for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      const Affine& affine = stream.subscripts[dimension];
      std::int64_t subscript = affine.constant;
      std::int64_t rest = iteration;
      for (std::size_t loop = program.loops.size(); loop-- > 0;) {
        subscript += affine.coefficient(loop) * (rest % program.loops[loop].extent.constant);
        rest /= program.loops[loop].extent.constant;
      }
      if (subscript < 0 || subscript >= shape[dimension]) return {};
      offsets[iteration] = offsets[iteration] * shape[dimension] + subscript;
    }
  }
  return offsets;
}

std::string stream_text(const Program& program, const Node& node) {
  const Stream& stream = node.stream;
  Words subscripts;
  for (const Affine& affine : stream.subscripts) subscripts.push_back(affine_text(program, affine));
  std::string text;
  if (node.kind == Kind::Count) {
    text = fmt::format("count({}", subscripts[0]);
  } else if (const auto offsets = list_offsets(program, stream); !offsets.empty()) {
    text = fmt::format("address(arg{}, {}", stream.tensor, fmt::join(offsets, ", "));
  } else {
    text = fmt::format("address(arg{}, ({})", stream.tensor, fmt::join(subscripts, ", "));
  }
  for (const tilearray::Guard& guard : stream.guards) {
    text += fmt::format(", if 0 <= {} < {}", affine_text(program, guard.value), guard.size);
  }
  if (stream.window != Stream::Window::All) {
    text += fmt::format(", {} {}", stream.window == Stream::Window::First ? "first" : "last",
                        stream.window_size);
  }
  return "[" + text + ")]";
}

/// The port of `here` that leads to `there`. A link that no compass point names gives its far end.
std::string port_text(const arch::Architecture& arch, arch::TileId here, arch::TileId there) {
  const arch::Coord from = arch.tile(here).at;
  const arch::Coord to = arch.tile(there).at;
  const auto step = [&](int change, int side) {
    const bool wraps = arch.description().topology == arch::Topology::Torus && side > 2 &&
                       std::abs(change) == side - 1;
    return wraps ? -change / std::abs(change) : change;
  };
  const int east = step(to.x - from.x, arch.columns());
  const int north = step(to.y - from.y, arch.rows());
  if (std::max(std::abs(east), std::abs(north)) != 1) {
    return fmt::format("[PE({},{}), RED]", to.x, to.y);
  }
  constexpr std::string_view kRows[] = {"SOUTH", "", "NORTH"};
  constexpr std::string_view kColumns[] = {"WEST", "", "EAST"};
  return fmt::format("[{}{}, RED]", kRows[north + 1], kColumns[east + 1]);
}

class Listing {
 public:
  Listing(const Mapped& mapped, const arch::Architecture& arch)
      : program_(mapped.program),
        mapping_(mapped.mapping),
        arch_(arch),
        destinations_(program_.nodes.size()) {}

  std::string text() {
    for (const Route& route : mapping_.routes) routes_[{route.consumer, route.operand}] = &route;
    for (const Route& route : mapping_.routes) add_route(route);
    for (int id = 0; id < std::ssize(program_.nodes); ++id) add_node(NodeId{id});
    std::string text = fmt::format("# Compiled II: {}\n\n", mapping_.ii);
    for (auto& [tile, slots] : lines_) {
      text += fmt::format("PE({},{}):\n", arch_.tile(tile).at.x, arch_.tile(tile).at.y);
      for (const auto& [slot, lines] : slots) {
        text += "{\n";
        for (const auto& [time, is_move, line] : lines) text += line;
        text += fmt::format("}} (idx_per_ii={})\n", slot);
      }
      text += "\n";
    }
    for (std::size_t tensor = 0; tensor < program_.tensors.size(); ++tensor) {
      text += fmt::format("# arg{} is {}\n", tensor, program_.tensors[tensor].name);
    }
    for (const tilearray::Loop& loop : program_.loops) {
      text += fmt::format("# 0 <= {} < {}\n", loop.name, affine_text(program_, loop.extent));
    }
    return text;
  }

 private:
  const Placement& placed(NodeId id) const { return mapping_.placements[index(id)]; }
  const Operand& operand_of(NodeId id, int position) const {
    const Node& node = program_.node(id);
    return position == Route::kInitial ? node.initial : node.operands[position];
  }

  std::string register_text(const Hop& hop, int time) const {
    const int depth = arch_.tile(hop.tile).file_depth;
    const int waves = time / mapping_.ii - hop.start / mapping_.ii;
    return fmt::format("[${}]",
                       hop.file * arch::kMaxFileDepth + (hop.write_index + depth - waves) % depth);
  }

  std::string destination(const Hop& hop) const {
    if (hop.kind == Hop::Kind::Register) return register_text(hop, hop.start);
    return port_text(arch_, arch_.link(hop.link).from, arch_.link(hop.link).to);
  }

  std::string source(const Hop& hop) const {
    if (hop.kind == Hop::Kind::Register) return register_text(hop, hop.end);
    return port_text(arch_, arch_.link(hop.link).to, arch_.link(hop.link).from);
  }

  /// A value that is used on the crossbar where it appears.
  std::string local_text(NodeId id) const {
    const Node& node = program_.node(id);
    if (node.kind == Kind::Forward) return operand_text(id, 0);
    if (node.kind == Kind::Hold) return "[STATIONARY]";
    if (node.kind == Kind::Drain) return "[TAP]";
    if (node.kind != Kind::Compute) return fmt::format("[LOAD{}]", placed(id).port);
    const arch::Source result = arch::result_source(arch_, node.opcode);
    if (result.kind == arch::Source::Kind::Delayed) return fmt::format("[DELAYED{}]", result.index);
    return result.kind == arch::Source::Kind::Quotient ? "[QUOTIENT]" : "[RESULT]";
  }

  std::string operand_text(NodeId id, int position) const {
    const Operand& operand = operand_of(id, position);
    if (operand.kind == Operand::Kind::Element) {
      return fmt::format("[value(arg{}, {})]", operand.tensor, operand.offset);
    }
    if (operand.kind == Operand::Kind::Value) {
      const std::vector<Hop>& hops = routes_.at({id, position})->hops;
      const std::string text = hops.empty() ? local_text(operand.node) : source(hops.back());
      const int late = steps_to_operand(program_.node(id), position, arch_);
      return late > 0 ? fmt::format("[late({}, {} steps)]", text, late) : text;
    }
    return takes_float(program_.node(id), position)
               ? fmt::format("[#{:f}]", std::bit_cast<float>(operand.bits))
               : fmt::format("[#{}]", static_cast<std::int32_t>(operand.bits));
  }

  static bool takes_float(const Node& node, int position) {
    using arch::ValueType;
    const int at = position == Route::kInitial ? 0 : position;
    if (node.kind != Kind::Compute) return at == 0 && ir::is_float(node.type);
    const ValueType type = node.operation().takes[at];
    return type == ValueType::F32 || (type == ValueType::Any && ir::is_float(node.type));
  }

  void add_route(const Route& route) {
    const Operand& operand = operand_of(route.consumer, route.operand);
    const Hop* previous = nullptr;
    for (const Hop& hop : route.hops) {
      if (previous) {
        add_line(hop.kind == Hop::Kind::Link ? arch_.link(hop.link).from : hop.tile, hop.start,
                 true, {operand.distance > 0 ? "CTRL_MOV" : "DATA_MOV", source(*previous)},
                 {destination(hop)});
      } else {
        destinations_[index(operand.node)].insert(destination(hop));
      }
      previous = &hop;
    }
    if (!previous && program_.node(operand.node).kind != Kind::Forward) {
      destinations_[index(operand.node)].insert(local_text(operand.node));
    }
  }

  void add_node(NodeId id) {
    const Node& node = program_.node(id);
    if (node.kind == Kind::Forward && destinations_[index(id)].empty()) return;
    Words words;
    for (int position = 0; position < std::ssize(node.operands); ++position) {
      if (node.operands[position].kind == Operand::Kind::None) continue;
      words.push_back(operand_text(id, position));
    }
    std::ranges::rotate(words, words.begin() + node.operation().neura.first_operand);
    if (node.kind == Kind::Load || node.kind == Kind::Count || node.kind == Kind::Store) {
      words.insert(words.begin() + (node.kind == Kind::Store), stream_text(program_, node));
    }
    if (node.kind == Kind::Hold || node.kind == Kind::Drain) {
      words.push_back(fmt::format("[place({})]", node.position));
    }
    if (node.initial.kind != Operand::Kind::None) {
      words.push_back(fmt::format("[initial({}, {} loops)]", operand_text(id, Route::kInitial),
                                  node.restart_loops));
    }
    words.insert(words.begin(), mnemonic(node));
    add_line(placed(id).tile, placed(id).time, node.kind == Kind::Forward, words,
             destinations_[index(id)]);
  }

  void add_line(arch::TileId tile, int time, bool is_move, const Words& words,
                const std::set<std::string>& destinations) {
    lines_[tile][time % mapping_.ii].emplace(
        time, is_move,
        fmt::format("  {}{}{} (t={}, inv_iters={})\n", fmt::join(words, ", "),
                    destinations.empty() ? "" : " -> ", fmt::join(destinations, ", "), time,
                    is_systolic_ ? 0 : time / mapping_.ii));
  }

  const Program& program_;
  const Mapping& mapping_;
  const arch::Architecture& arch_;
  /// Neura skips no visit in a spatial kernel of MACs, where operations wait for their data.
  bool is_systolic_ = mapping_.ii == 1 && std::ranges::any_of(program_.nodes, [](const Node& node) {
                        return node.beside.has_value();
                      });
  std::map<std::pair<NodeId, int>, const Route*> routes_;
  std::vector<std::set<std::string>> destinations_;  ///< By node.
  /// By tile and slot: the time, whether it is a move, and the text. Shared hops print once.
  std::map<arch::TileId, std::map<int, std::set<std::tuple<int, bool, std::string>>>> lines_;
};

}  // namespace

std::string assembly(const Mapped& mapped, const arch::Architecture& arch) {
  return Listing(mapped, arch).text();
}

}  // namespace synapse::mapper
