#include "compiler/schedule/search/epilogue.h"

#include <algorithm>

#include "compiler/tilearray/lowering/lower.h"

namespace synapse::compiler {
namespace {

/// Each operation takes a row from the grid.
constexpr int kRowsForEachOperation = 4;

/// The one loop that a subscript is. Nothing for any other function.
std::optional<int> plain_loop(const tilearray::Affine& subscript) {
  const std::vector<std::int64_t>& factors = subscript.coefficients;
  const auto one = std::ranges::find(factors, 1);
  if (subscript.constant != 0 || one == factors.end() ||
      std::ranges::count(factors, 0) + 1 != std::ssize(factors))
    return std::nullopt;
  return static_cast<int>(one - factors.begin());
}

bool is_pointwise(const tilearray::Node& node) {
  using Node = tilearray::Node;
  const auto is_carried = [](const tilearray::Operand& operand) { return operand.distance > 0; };
  if (std::ranges::any_of(node.operands, is_carried) || !node.stream.guards.empty() ||
      node.described)
    return false;
  if (node.kind == Node::Kind::Store)
    return node.update == Node::Update::Overwrite && !node.predicated && node.operands.size() == 1;
  return node.kind == Node::Kind::Compute ||
         (node.kind == Node::Kind::Load && node.operands.empty());
}

/// For each loop of the program, the contraction's loop that it is, or -1 if it runs once.
OrRefusal<std::vector<int>> match_loops(const tilearray::Program& program,
                                        const loops::Contraction& contraction) {
  const auto reads_sums = [&](const tilearray::Node& node) {
    return node.kind == tilearray::Node::Kind::Load &&
           program.tensors[node.stream.tensor].name == contraction.output.tensor.name;
  };
  if (std::ranges::count_if(program.nodes, reads_sums) != 1)
    return refuse("it does not read one sum at a time");
  const tilearray::Stream& read = std::ranges::find_if(program.nodes, reads_sums)->stream;
  std::vector<int> matches(program.loops.size(), -1);
  for (std::size_t dim = 0; dim < read.subscripts.size(); ++dim) {
    const std::optional<int> own = plain_loop(read.subscripts[dim]);
    const std::optional<int> other = plain_loop(contraction.output.subscripts[dim]);
    const tilearray::Interval places = value_range(read.subscripts[dim], program.loops);
    if (contraction.output.tensor.shape[dim] == 1 && places.low == 0 && places.high == 0) continue;
    if (!own || !other || matches[*own] >= 0 || std::ranges::count(matches, *other) > 0 ||
        !is_constant(program.loops[*own].extent) ||
        program.loops[*own].extent.constant != contraction.loops[*other].extent.constant)
      return refuse("its loops are not those of the sums");
    matches[*own] = *other;
  }
  for (std::size_t loop = 0; loop < matches.size(); ++loop) {
    if (matches[loop] < 0 && value_range(program.loops[loop].extent, program.loops).high != 1)
      return refuse("it reads a sum more than once");
  }
  return matches;
}

/// The nest's program, over the contraction's loops.
OrRefusal<tilearray::Program> as_epilogue(const ir::Kernel& kernel, const loops::Nest& nest,
                                          const loops::Contraction& contraction,
                                          const arch::Architecture& arch) {
  OrRefusal<loops::LoweredNest> lowered =
      loops::try_lower(kernel, nest, std::vector(nest.loops.size(), 1), arch);
  if (!lowered) return pass_on(lowered);
  tilearray::Program& program = lowered->program;
  if (nest.statements.size() != 1 || !program.orderings.empty() ||
      !std::ranges::all_of(program.nodes, is_pointwise))
    return refuse("it is not elementwise");
  const auto operations =
      std::ranges::count(program.nodes, tilearray::Node::Kind::Compute, &tilearray::Node::kind);
  if (operations * kRowsForEachOperation > arch.rows())
    return refuse("its {} operations would take too many rows", operations);
  const OrRefusal<std::vector<int>> matches = match_loops(program, contraction);
  if (!matches) return pass_on(matches);
  for (tilearray::Node& node : program.nodes) {
    for (tilearray::Affine& subscript : node.stream.subscripts) {
      std::vector<std::int64_t> factors(contraction.loops.size());
      for (std::size_t loop = 0; loop < matches->size(); ++loop) {
        if ((*matches)[loop] >= 0) factors[(*matches)[loop]] = subscript.coefficient(loop);
      }
      subscript.coefficients = factors;
    }
  }
  program.loops = contraction.loops;
  return program;
}

}  // namespace

OrRefusal<ArraySchedule> with_epilogue(const ir::Kernel& kernel, const FusionMember& producer,
                                       const FusionMember& consumer, const Target& target,
                                       std::optional<double> to_beat) {
  const loops::Nest& nest = *producer.nest;
  OrRefusal<loops::Contraction> contraction = loops::find_contraction(kernel, nest);
  if (!contraction) return pass_on(contraction);
  if (!contraction->starts_at_zero) return refuse("its sums do not start at 0");
  OrRefusal<tilearray::Program> epilogue =
      as_epilogue(kernel, *consumer.nest, *contraction, target.arch);
  if (!epilogue) return pass_on(epilogue);
  contraction->epilogue = *std::move(epilogue);
  const OrRefusal<NestProgram> program =
      target.dataflows(loops::bundle_factors(*contraction, target.arch).value_or(*contraction),
                       Dataflow::OutputStationary, target.arch);
  if (!program) return pass_on(program);
  const OrRefusal<TimedNest> timed = fastest_blocks(kernel, nest, {&*program, 1}, target, to_beat);
  if (to_beat && (!timed || timed->cycles >= *to_beat)) return refuse("it is no faster");
  return timed.map(
      [&](const TimedNest& best) { return in_blocks(nest, best.program, best.shape); });
}

}  // namespace synapse::compiler
