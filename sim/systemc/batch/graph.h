#pragma once

#include <cstdint>
#include <vector>

#include "sim/systemc/array/program.h"

// A launch starts with everything empty, so a configured array is a periodic circuit. Each node of
// its graph is one number for each wave, and 0 before the launch. Predicates are nodes of 0 and 1.
namespace synapse::sim::model {

/// A node's value of `delay` waves ago. Node 0 is always 0.
struct Ref {
  int node = 0;
  int delay = 0;
  Ref delayed(int waves) const { return {node, delay + waves}; }
  bool operator==(const Ref&) const = default;
};

enum class NodeKind : std::uint8_t {
  Constant,   ///< `value`.
  Immediate,  ///< Of `tile` and `slot`: `value`, unless it is bound.
  Alias,      ///< Its input. No other kind of node refers to one.
  Fire,       ///< Whether its trigger fires.
  Load,       ///< What `stream` loads in this wave.
  InRange,    ///< The predicate of that.
  Store,      ///< Gives `stream` its first input, and the second, if any, as the predicate.
  Operation,  ///< `opcode` of three inputs.
  Hold,       ///< Its input, as it was when its trigger last fired.
  Reduction,  ///< `opcode`, where a is its own last value, or its first input at the trigger.
  Products,   ///< Its first input, plus a product for each further pair: a node and a `Hold`.
  Overlay,    ///< Its first input, or a further one if that one's trigger fires; the last wins.
};

struct Node {
  NodeKind kind = NodeKind::Constant;
  arch::Opcode opcode = arch::Opcode::Nop;
  std::vector<Ref> inputs;
  std::vector<arch::Trigger> triggers;
  std::uint32_t value = 0;
  int stream = 0;
  arch::TileId tile{};
  int slot = 0;
  /// Only some waves are read: a `Hold` by sampling, a `Reduction` just before each restart.
  bool sparse = false;
};

/// One node, or the `Operation` nodes of a recurrence in the order for one wave.
struct Stage {
  std::vector<int> nodes;
  bool recurrent = false;
};

struct Graph {
  std::vector<Node> nodes;
  /// Each after those that it reads, and the stores last, in the order of their streams.
  std::vector<Stage> stages;
};

/// The nodes that the stores depend on, of the kinds up to `Operation`. For programs with no
/// indexed stream and no shared context.
std::vector<Node> trace_circuit(const arch::Architecture& arch, const ArrayProgram& program);

/// Orders the nodes, and replaces the patterns that have faster forms.
Graph optimise(std::vector<Node> nodes);

}  // namespace synapse::sim::model
