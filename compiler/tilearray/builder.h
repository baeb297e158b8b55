#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// Where a node runs, and where the user wrote it. Either may be left out.
struct Site {
  std::optional<arch::Coord> tile;
  std::string origin;
};

Operand value_of(NodeId node, int distance = 0);
/// Operands that live in the control word of their user, and take no node.
Operand immediate(std::int32_t value);
Operand immediate(float value);
Operand element(int tensor, std::int64_t offset);

/// constant + coefficient * the index of a loop.
Affine loop_index(int loop, std::int64_t coefficient = 1, std::int64_t constant = 0);

struct MacResult {
  Operand accumulated;
  Operand forwarded;
};

/// Records a program. Each call appends its nodes, and returns the value for later calls to use.
class Builder {
 public:
  explicit Builder(std::string name) { program_.name = std::move(name); }

  /// Returns the tensor's position.
  int tensor(std::string name, ir::Type type, ir::Shape shape);
  int tensor(Tensor tensor);
  /// Adds a loop inside the earlier ones, and returns its position.
  int loop(std::string name, Affine extent);
  int loop(std::string name, std::int64_t extent) { return loop(std::move(name), Affine{extent}); }
  /// Holds, drains and windows repeat with this many innermost loops.
  void set_period(int loops) { program_.period_loops = loops; }

  /// `index`, if there is one, is added to the row-major offset.
  Operand load(Stream stream, Site site = {}, Operand index = {});
  NodeId store(Operand value, Stream stream, Site site = {},
               Node::Update update = Node::Update::Overwrite, Operand index = {});
  Operand count(Affine value, std::vector<Guard> guards = {}, Site site = {});
  /// A node that gives an immediate or an element.
  Operand constant(Operand value, ir::Type type, Site site = {});
  /// The result's type follows from the opcode, or else from the first value among the operands.
  Operand compute(arch::Opcode opcode, std::vector<Operand> operands, Site site = {});
  /// A reduction: `opcode` of its own previous value and `operands`. It starts from `initial`
  /// whenever the `restart_loops` innermost loops do.
  Operand accumulate(arch::Opcode opcode, std::vector<Operand> operands, Operand initial,
                     int restart_loops, Site site = {});
  /// `partial` + `input` * `weight`, in the type of `input`; `partial` may be empty. Appends a
  /// `Forward` of `input`, then the multiplication, which has that node `beside` it.
  MacResult mac(Operand input, Operand weight, Operand partial = {}, Site site = {});
  /// The same with any multiply-add, such as a dot product.
  MacResult mac(arch::Opcode opcode, Operand input, Operand weight, Operand partial, Site site);
  Operand forward(Operand value, Site site = {});
  Operand hold(Operand value, int position, Site site = {});
  /// `passing` may be empty.
  Operand drain(Operand value, Operand passing, int position, Site site = {});
  void order(NodeId before, NodeId after, int distance = 0);

  /// For what the calls above do not set, such as an operand that names a later node.
  Node& node(NodeId id) { return program_.nodes.at(index(id)); }
  const Program& program() const { return program_; }

  /// Throws UserError where the program fails `check`.
  Program build() const;

 private:
  Operand append(Node node, Site site);
  ir::Type type_of(const Operand& operand) const;
  ir::Type result_type(arch::Opcode opcode, const std::vector<Operand>& operands) const;

  Program program_;
};

}  // namespace synapse::tilearray
