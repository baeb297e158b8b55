#include "compiler/tilearray/print.h"

#include <fmt/ranges.h>

#include <bit>

namespace synapse::tilearray {
namespace {

std::string affine_text(const Affine& value, std::span<const Loop> loops) {
  std::string text;
  const auto add = [&](std::int64_t factor, const std::string& name) {
    if (factor == 0) return;
    text += factor < 0 ? (text.empty() ? "-" : " - ") : (text.empty() ? "" : " + ");
    if (std::abs(factor) != 1 || name.empty()) text += std::to_string(std::abs(factor));
    text += name;
  };
  for (std::size_t loop = 0; loop < loops.size(); ++loop)
    add(value.coefficient(loop), loops[loop].name);
  add(value.position, "position");
  add(value.constant, "");
  return text.empty() ? "0" : text;
}

std::string operand_text(const Program& program, const Node& user, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::Value:
      return operand.distance == 0 ? fmt::format("%{}", index(operand.node))
                                   : fmt::format("%{}@-{}", index(operand.node), operand.distance);
    case Operand::Kind::Constant:
      return ir::is_float(user.type) ? fmt::to_string(std::bit_cast<float>(operand.bits))
                                     : fmt::to_string(static_cast<std::int32_t>(operand.bits));
    case Operand::Kind::Element:
      return fmt::format("{}#{}", program.tensors[operand.tensor].name, operand.offset);
    default:
      return "_";
  }
}

std::string stream_text(const Program& program, const Node& node) {
  const Stream& stream = node.stream;
  std::vector<std::string> subscripts;
  for (const Affine& subscript : stream.subscripts)
    subscripts.push_back(affine_text(subscript, program.loops));
  std::string text = fmt::format(
      "{}[{}]", node.kind == Node::Kind::Count ? "" : program.tensors[stream.tensor].name,
      fmt::join(subscripts, ", "));
  for (const Guard& guard : stream.guards)
    text += fmt::format(" if 0 <= {} < {}", affine_text(guard.value, program.loops), guard.size);
  if (stream.window != Stream::Window::All) {
    text +=
        fmt::format(" in a period's {} {}",
                    stream.window == Stream::Window::First ? "first" : "last", stream.window_size);
  }
  return text;
}

std::string action_text(const Program& program, const Node& node) {
  constexpr std::string_view kStores[] = {"store", "add to", "sum into"};
  switch (node.kind) {
    case Node::Kind::Compute:
      return std::string(node.operation().name);
    case Node::Kind::Load:
      return "load " + stream_text(program, node);
    case Node::Kind::Count:
      return "count " + stream_text(program, node);
    case Node::Kind::Store:
      return fmt::format("{}{} {}:", node.predicated ? "predicated " : "",
                         kStores[static_cast<int>(node.update)], stream_text(program, node));
    case Node::Kind::Forward:
      return "forward";
    default:
      return fmt::format("{} at {}:", node.kind == Node::Kind::Hold ? "hold" : "drain",
                         node.position);
  }
}

std::string node_text(const Program& program, const Node& node) {
  std::string text = action_text(program, node);
  for (const Operand& operand : node.operands) {
    text += &operand == node.operands.data() ? " " : ", ";
    text += operand_text(program, node, operand);
  }
  if (node.initial.kind != Operand::Kind::None) {
    text += fmt::format(", from {} when the inner {} loops restart",
                        operand_text(program, node, node.initial), node.restart_loops);
  }
  return text;
}

}  // namespace

std::string describe_loops(std::span<const Loop> loops, std::size_t first) {
  std::vector<std::string> bounds;
  for (const Loop& loop : loops.subspan(first))
    bounds.push_back(fmt::format("{} < {}", loop.name, affine_text(loop.extent, loops)));
  return bounds.empty() ? "once" : fmt::to_string(fmt::join(bounds, ", "));
}

std::string to_string(const Program& program, const std::function<std::string(NodeId)>& remark) {
  std::string text = fmt::format("program {}: {}\n", program.name, describe_loops(program.loops));
  for (const Tensor& tensor : program.tensors) {
    text += fmt::format("  tensor {}: {}[{}]{}{}\n", tensor.name, ir::name(tensor.type),
                        fmt::join(tensor.shape, ", "), tensor.is_unsigned ? ", unsigned" : "",
                        tensor.bundling
                            ? fmt::format(", with {} in each word along dimension {}",
                                          tensor.bundling->parts, tensor.bundling->dimension)
                            : "");
    if (tensor.seed) text += fmt::format("    which starts as {}\n", tensor.seed->name);
  }
  for (int id = 0; id < std::ssize(program.nodes); ++id) {
    text += fmt::format("  %{} = {}{}\n", id, node_text(program, program.nodes[id]),
                        remark ? remark(NodeId{id}) : "");
  }
  for (const Ordering& ordering : program.orderings) {
    text += fmt::format("  %{} before %{}, {} iterations later\n", index(ordering.before),
                        index(ordering.after), ordering.distance);
  }
  return text;
}

}  // namespace synapse::tilearray
