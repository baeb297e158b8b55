#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arch/description.h"
#include "arch/operation.h"
#include "compiler/ir/type.h"
#include "compiler/tilearray/tensor.h"

// A TileArray program: a dataflow graph that runs once for each iteration of a loop nest. Users'
// programs, the dataflow library and general loops all take this form.
namespace synapse::tilearray {

/// constant + the sum of coefficient * loop index + position * the place in the period.
struct Affine {
  std::int64_t constant = 0;
  std::vector<std::int64_t> coefficients;  ///< By loop, outermost first; missing ones are 0.
  std::int64_t position = 0;
  bool operator==(const Affine&) const = default;

  std::int64_t coefficient(std::size_t loop) const {
    return loop < coefficients.size() ? coefficients[loop] : 0;
  }
};

/// Holds when 0 <= value < size.
struct Guard {
  Affine value;
  std::int64_t size = 0;
  bool operator==(const Guard&) const = default;
};

/// Counts from 0. The extent may depend on the loops outside it; below 1, the loop is empty.
struct Loop {
  std::string name;
  Affine extent;
};

/// The elements that a load or store visits. Where a subscript leaves the tensor or a guard fails,
/// a load gives 0 with a false predicate, and a store does nothing.
struct Stream {
  enum class Window : std::uint8_t { All, First, Last };

  int tensor = 0;  ///< A position in `Program::tensors`.
  std::vector<Affine> subscripts;
  std::vector<Guard> guards;
  /// `First` and `Last` run only in that many iterations at one end of each period. The place in
  /// the period is counted from that end, and the subscripts do not use the period's loops.
  Window window = Window::All;
  int window_size = 0;
  bool operator==(const Stream&) const = default;
};

enum class NodeId : int {};
constexpr int index(NodeId id) { return static_cast<int>(id); }

struct Operand {
  enum class Kind : std::uint8_t {
    None,
    Value,     ///< The value of `node`, `distance` iterations ago.
    Constant,  ///< `bits`.
    Element,   ///< One element of a tensor, bound to the control word before the launch.
  };
  Kind kind = Kind::None;
  NodeId node{};
  int distance = 0;
  std::uint32_t bits = 0;
  int tensor = 0;
  std::int64_t offset = 0;  ///< The element's row-major offset.
  bool operator==(const Operand&) const = default;
};

struct Node {
  enum class Kind : std::uint8_t {
    Compute,  ///< `opcode` of the operands, on a tile's unit.
    Load,     ///< Operands: optionally an index, which is added to the row-major offset.
    Store,    ///< Operands: the value, then optionally an index.
    Count,    ///< The value of the stream's one subscript, under its guards; uses a load port.
    Forward,  ///< Its operand, passed through this tile's crossbar. It takes no unit.
    /// Throughout a period, what its operand is in that period's iteration `position`. It lives in
    /// the stationary register, so its one user is on the same tile.
    Hold,
    /// Its second operand (which may be absent), except `position` iterations before a period's
    /// last, where it is what its first operand is in that last iteration. It uses the tap.
    Drain,
  };
  /// How a store meets the element that is there.
  enum class Update : std::uint8_t {
    Overwrite,
    Add,
    /// Adds, but the first iteration of the loops that the subscripts do not use overwrites.
    Sum,
  };

  Kind kind = Kind::Compute;
  arch::Opcode opcode = arch::Opcode::Nop;
  ir::Type type = ir::Type::I32;  ///< Of the value; for a store, of what it stores.
  std::vector<Operand> operands;
  /// A compute node takes this as its first operand whenever the `restart_loops` innermost loops
  /// start again, and at the start of each launch.
  Operand initial;
  int restart_loops = 0;
  Stream stream;
  Update update = Update::Overwrite;
  bool predicated = false;  ///< A store that skips values whose predicate is false.
  int position = 0;
  std::optional<NodeId> beside;     ///< A `Forward` that shares this node's tile and step.
  std::optional<arch::Coord> tile;  ///< Left out, the mapper chooses.
  std::string origin;               ///< Where the user wrote it, as `file:line`, for messages.
  /// The row of an `opcode` that a description defines.
  std::shared_ptr<const arch::Operation> described;
  /// A store that says, with a 0, that the innermost loop's other iterations need not run.
  bool exits = false;

  const arch::Operation& operation() const {
    return described ? *described : arch::operation(opcode);
  }
};

/// A dependence through memory: `after`, `distance` iterations later, must follow `before`.
struct Ordering {
  NodeId before{};
  NodeId after{};
  int distance = 0;
};

struct Program {
  std::string name;
  std::vector<Tensor> tensors;
  std::vector<Loop> loops;  ///< Outermost first. None means one iteration.
  /// A period is one pass through this many innermost loops, within one launch.
  int period_loops = 0;
  /// An operand names a later node only with a distance, or where that node is a constant.
  std::vector<Node> nodes;
  std::vector<Ordering> orderings;

  const Node& node(NodeId id) const { return nodes[index(id)]; }
  bool exits() const { return std::ranges::any_of(nodes, &Node::exits); }
};

}  // namespace synapse::tilearray
