#include "compiler/tilearray/check.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace synapse::tilearray {
namespace {

using Kind = Node::Kind;

/// The largest distance and position. No array remembers more waves.
constexpr int kFarthest = 4096;

bool within(std::int64_t position, std::size_t size) {
  return position >= 0 && std::cmp_less(position, size);
}

bool accesses_memory(const Node& node) {
  return node.kind == Kind::Load || node.kind == Kind::Store;
}

bool is_known(const Node& node) { return node.operation().opcode != arch::Opcode::Nop; }

bool is_constant(const Node& node) {
  const auto is_value = [](const Operand& operand) { return operand.kind == Operand::Kind::Value; };
  return node.kind == Kind::Compute && !is_value(node.initial) &&
         std::ranges::none_of(node.operands, is_value);
}

bool uses_loops_from(const Affine& affine, std::size_t first) {
  for (std::size_t loop = first; loop < affine.coefficients.size(); ++loop) {
    if (affine.coefficients[loop] != 0) return true;
  }
  return false;
}

/// The fewest and the most operands.
std::pair<int, int> operand_counts(const Node& node) {
  switch (node.kind) {
    case Kind::Compute:
      return {node.operation().operands, node.operation().operands};
    case Kind::Load:
      return {0, 1};
    case Kind::Count:
      return {0, 0};
    case Kind::Store:
    case Kind::Drain:
      return {1, 2};
    default:
      return {1, 1};
  }
}

class Checker {
 public:
  explicit Checker(const Program& program) : program_(program), partners_(program.nodes.size()) {}

  void run() {
    if (program_.nodes.empty()) throw UserError("program '{}' has no operation", program_.name);
    check_loops();
    for (int id = 0; within(id, program_.nodes.size()); ++id) check_node(NodeId{id});
    for (int id = 0; within(id, program_.nodes.size()); ++id) {
      id_ = NodeId{id};
      require(node().kind != Kind::Hold || partners_[id], "nothing uses its value");
    }
    for (const Ordering& ordering : program_.orderings) check_ordering(ordering);
  }

 private:
  const Node& node() const { return program_.node(id_); }

  template <typename... Args>
  void require(bool holds, fmt::format_string<Args...> format, Args&&... args) const {
    if (holds) return;
    throw UserError("{}: {}", describe(program_, id_),
                    fmt::format(format, std::forward<Args>(args)...));
  }

  void check_loops() const {
    for (std::size_t loop = 0; loop < program_.loops.size(); ++loop) {
      if (uses_loops_from(program_.loops[loop].extent, loop)) {
        throw UserError("the extent of loop '{}' may use only the loops outside it",
                        program_.loops[loop].name);
      }
    }
    if (!within(program_.period_loops, program_.loops.size() + 1)) {
      throw UserError("program '{}' has {} loops, so its period cannot span {}", program_.name,
                      program_.loops.size(), program_.period_loops);
    }
  }

  void check_node(NodeId id) {
    id_ = id;
    const Node& checked = node();
    require(checked.kind != Kind::Compute || is_known(checked), "it has no operation");
    const auto [fewest, most] = operand_counts(checked);
    const int count = static_cast<int>(checked.operands.size());
    require(count >= fewest && count <= most, "it takes {} operands, not {}",
            std::clamp(count, fewest, most), count);
    for (int position = 0; position < count; ++position) {
      const Operand& operand = checked.operands[position];
      require(operand.kind != Operand::Kind::None || position >= fewest, "operand {} is missing",
              position);
      check_operand(operand);
    }
    if (checked.initial.kind != Operand::Kind::None) {
      require(checked.kind == Kind::Compute, "only a computation has an initial value");
      require(within(checked.restart_loops, program_.loops.size() + 1),
              "it restarts with {} loops, but the program has {}", checked.restart_loops,
              program_.loops.size());
      check_operand(checked.initial);
    }
    require(within(checked.position, kFarthest + 1), "its position must be from 0 to {}",
            kFarthest);
    if (accesses_memory(checked) || checked.kind == Kind::Count) check_stream(checked.stream);
    if (checked.beside) check_beside(*checked.beside);
  }

  void check_operand(const Operand& operand) {
    if (operand.kind == Operand::Kind::Element) {
      const Tensor& source = tensor(operand.tensor);
      require(within(operand.offset, ir::element_count(source.shape)),
              "element {} is outside {}, which has {}", operand.offset, source.name,
              ir::element_count(source.shape));
    }
    if (operand.kind != Operand::Kind::Value) return;
    require(within(index(operand.node), program_.nodes.size()),
            "an operand is no value of this program");
    require(within(operand.distance, kFarthest + 1), "an operand's distance must be from 0 to {}",
            kFarthest);
    const Node& producer = program_.node(operand.node);
    require(operand.distance > 0 || operand.node < id_ || is_constant(producer),
            "an operand that is computed later needs a distance of 1 or more");
    require(producer.kind != Kind::Store, "an operand is a store, which has no value");
    if (producer.kind == Kind::Hold) {
      require(operand.distance == 0, "a held value cannot be used at a distance");
      require(node().kind == Kind::Compute, "only a computation can use a held value");
      pair_with(operand.node);
    }
  }

  void check_beside(NodeId other) {
    require(node().kind == Kind::Compute && within(index(other), program_.nodes.size()) &&
                program_.node(other).kind == Kind::Forward,
            "only a forward can be beside a computation");
    pair_with(other);
  }

  /// A hold, or a forward beside a node, belongs to that one node and shares its tile.
  void pair_with(NodeId other) {
    std::optional<NodeId>& partner = partners_[index(other)];
    if (partner && *partner != id_) {
      require(false, "{} already belongs to {}", describe(program_, other),
              describe(program_, *partner));
    }
    partner = id_;
    const auto& there = program_.node(other).tile;
    if (there && node().tile && *there != *node().tile) {
      require(false, "it must share its tile with {}", describe(program_, other));
    }
  }

  const Tensor& tensor(int position) const {
    require(within(position, program_.tensors.size()), "the program has no tensor {}", position);
    return program_.tensors[position];
  }

  void check_stream(const Stream& stream) const {
    const std::size_t rank = accesses_memory(node()) ? tensor(stream.tensor).shape.size() : 1;
    require(stream.subscripts.size() == rank, "it needs {} subscripts, not {}", rank,
            stream.subscripts.size());
    const bool windowed = stream.window != Stream::Window::All;
    require(!windowed || stream.window_size > 0, "its window is empty");
    const auto check_affine = [&](const Affine& affine) {
      require(!uses_loops_from(affine, program_.loops.size()),
              "it uses a loop that the program lacks");
      require(windowed || affine.position == 0, "only a window has a place in the period");
    };
    for (const Guard& guard : stream.guards) check_affine(guard.value);
    for (const Affine& subscript : stream.subscripts) {
      check_affine(subscript);
      require(
          !windowed || !uses_loops_from(subscript, program_.loops.size() - program_.period_loops),
          "the subscripts of a window cannot use the period's loops");
    }
  }

  void check_ordering(const Ordering& ordering) {
    for (NodeId end : {ordering.before, ordering.after}) {
      if (!within(index(end), program_.nodes.size()) || !accesses_memory(program_.node(end))) {
        throw UserError("an ordering names node {}, which is no load or store", index(end));
      }
    }
    id_ = ordering.after;
    if (ordering.distance < (ordering.before < ordering.after ? 0 : 1)) {
      require(false, "it cannot follow {} at distance {}", describe(program_, ordering.before),
              ordering.distance);
    }
  }

  const Program& program_;
  NodeId id_{};
  std::vector<std::optional<NodeId>> partners_;
};

}  // namespace

std::string operation_name(const Program& program, NodeId id) {
  constexpr std::string_view kKinds[] = {"operation", "load", "store", "count",
                                         "forward",   "hold", "drain"};
  const Node& node = program.node(id);
  std::string text(node.kind == Kind::Compute && is_known(node)
                       ? node.operation().name
                       : kKinds[static_cast<int>(node.kind)]);
  if (accesses_memory(node) && within(node.stream.tensor, program.tensors.size())) {
    text += (node.kind == Kind::Load ? " of " : " to ") + program.tensors[node.stream.tensor].name;
  }
  return text;
}

std::string describe(const Program& program, NodeId id) {
  const Node& node = program.node(id);
  std::string text = operation_name(program, id);
  if (node.tile) text += fmt::format(" on tile ({}, {})", node.tile->x, node.tile->y);
  return text + (node.origin.empty() ? fmt::format(" (node {})", index(id)) : " at " + node.origin);
}

void check(const Program& program) { Checker(program).run(); }

}  // namespace synapse::tilearray
