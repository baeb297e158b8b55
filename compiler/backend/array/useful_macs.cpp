#include "compiler/backend/array/useful_macs.h"

#include <algorithm>
#include <map>

#include "compiler/backend/array/iterations.h"
#include "compiler/backend/array/streams.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"

namespace synapse::codegen {
namespace {

using arch::Opcode;
using tilearray::Node;
using tilearray::Operand;

bool has_opcode(const Node& node, std::initializer_list<Opcode> opcodes) {
  return node.kind == Node::Kind::Compute &&
         std::ranges::find(opcodes, node.opcode) != opcodes.end();
}

/// The iterations in which an operand is no padding, where it comes from a load by moves alone.
isl::set restrict_to_data(const tilearray::Program& program, Operand operand, isl::set iterations) {
  std::int64_t position = 0;
  while (operand.kind == Operand::Kind::Value) {
    const Node& node = program.node(operand.node);
    if (node.kind == Node::Kind::Hold) position = node.position;
    if (node.kind == Node::Kind::Hold || node.kind == Node::Kind::Forward) {
      operand = node.operands[0];
      continue;
    }
    if (node.kind != Node::Kind::Load) break;
    for (const Condition& condition : conditions(program, node, program.loops)) {
      const tilearray::Interval allowed =
          condition.allowed.shifted(-condition.value.position * position);
      const isl::pw_aff value = tilearray::to_isl(condition.value, iterations.space());
      iterations =
          iterations.intersect(value.ge_set(tilearray::to_isl({allowed.low}, iterations.space())))
              .intersect(value.le_set(tilearray::to_isl({allowed.high}, iterations.space())));
    }
    break;
  }
  return iterations;
}

}  // namespace

std::uint64_t useful_macs(const tilearray::Program& program) {
  std::vector<bool> summed(program.nodes.size());
  for (const Node& node : program.nodes) {
    const bool adds = has_opcode(node, {Opcode::Add, Opcode::Sub, Opcode::Fadd, Opcode::Fsub,
                                        Opcode::Mac, Opcode::Fmac}) ||
                      (node.kind == Node::Kind::Store && node.update != Node::Update::Overwrite);
    for (const Operand& operand : node.operands) {
      if (adds && operand.kind == Operand::Kind::Value) summed[index(operand.node)] = true;
    }
  }
  const isl::set all = tilearray::iteration_domain(kIterationTuple, program.loops);
  std::map<std::string, std::uint64_t> counted;
  std::uint64_t total = 0;
  for (std::size_t id = 0; id < program.nodes.size(); ++id) {
    const Node& node = program.nodes[id];
    // A multiplication with a forwarded operand is the first MAC of a chain.
    const bool starts_sum =
        has_opcode(node, {Opcode::Mul, Opcode::Fmul}) && (summed[id] || node.beside);
    if (!starts_sum && !has_opcode(node, {Opcode::Mac, Opcode::Fmac})) continue;
    isl::set useful = all;
    for (const Operand& factor : std::span(node.operands).last(2))
      useful = restrict_to_data(program, factor, useful);
    const auto [entry, added] = counted.try_emplace(poly::text(useful));
    if (added) entry->second = ir::count_points(useful);
    total += entry->second;
  }
  return total;
}

}  // namespace synapse::codegen
