#include <bit>

#include "compiler/mapper/formats.h"
#include "compiler/mapper/problem.h"
#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using tilearray::Node;
using tilearray::NodeId;
using tilearray::Operand;
using tilearray::Program;

/// In a label, Graphviz expands escapes such as `\N` and entities such as `&lt;`.
std::string as_label_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    if (letter == '&') escaped += "amp;";
  }
  return escaped;
}

/// Empty for an operand that is no constant. A comparison's type is not its operands'.
std::string constant_text(const Program& program, const Node& user, const Operand& operand) {
  if (operand.kind == Operand::Kind::Element) {
    return fmt::format("{}[{}]", program.tensors[operand.tensor].name, operand.offset);
  }
  if (operand.kind != Operand::Kind::Constant) return "";
  bool is_float = ir::is_float(user.type);
  for (const Operand& other : user.operands) {
    if (other.kind == Operand::Kind::Value) is_float |= ir::is_float(program.node(other.node).type);
  }
  return is_float ? fmt::format("{}", std::bit_cast<float>(operand.bits))
                  : fmt::format("{}", static_cast<std::int32_t>(operand.bits));
}

std::string node_label(const Mapped& mapped, int id, const arch::Architecture& arch) {
  const Node& node = mapped.program.nodes[id];
  std::string title = fmt::format("{}: {}", id, operation_name(mapped.program, NodeId{id}));
  for (const Operand& operand : node.operands) {
    const std::string constant = constant_text(mapped.program, node, operand);
    if (!constant.empty()) title += " #" + constant;
  }
  const Placement& placement = mapped.mapping.placements[id];
  const arch::Coord at = arch.tile(placement.tile).at;
  return fmt::format("{}\\ntile ({}, {}), time {}{}{}", as_label_text(title), at.x, at.y,
                     placement.time, node.origin.empty() ? "" : "\\n", as_label_text(node.origin));
}

std::string arrow(int graph, NodeId from, NodeId to, int distance, std::string_view style) {
  const std::string carried =
      distance == 0 ? "" : fmt::format(", label=\"distance {}\", constraint=false", distance);
  return fmt::format("    p{0}n{1} -> p{0}n{2} [style={3}{4}];\n", graph, index(from), index(to),
                     style, carried);
}

std::string cluster(int graph, const std::string& name, const Mapped& mapped,
                    const arch::Architecture& arch) {
  const Program& program = mapped.program;
  std::string text = fmt::format("  subgraph cluster_{} {{\n    label=\"{}, II {}\";\n", graph,
                                 as_label_text(name), mapped.mapping.ii);
  for (int id = 0; id < std::ssize(program.nodes); ++id) {
    text +=
        fmt::format("    p{}n{} [shape={}, label=\"{}\"];\n", graph, id,
                    is_stream(program.nodes[id]) ? "box" : "ellipse", node_label(mapped, id, arch));
  }
  for (int id = 0; id < std::ssize(program.nodes); ++id) {
    for (int at = Route::kInitial; at < std::ssize(program.nodes[id].operands); ++at) {
      const Operand& operand = operand_at(program, NodeId{id}, at);
      if (operand.kind != Operand::Kind::Value) continue;
      text += arrow(graph, operand.node, NodeId{id}, operand.distance,
                    at == Route::kInitial ? "dotted" : "solid");
    }
  }
  for (const tilearray::Ordering& ordering : program.orderings) {
    text += arrow(graph, ordering.before, ordering.after, ordering.distance, "dashed");
  }
  return text + "  }\n";
}

}  // namespace

std::string to_dot(std::span<const Mapped> programs, const arch::Architecture& arch) {
  ProgramNames names;
  std::string text = "digraph kernel {\n";
  for (int graph = 0; graph < std::ssize(programs); ++graph) {
    text += cluster(graph, names.add(programs[graph].program), programs[graph], arch);
  }
  return text + "}\n";
}

}  // namespace synapse::mapper
