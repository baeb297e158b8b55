#include "compiler/schedule/search/alternatives.h"

#include <algorithm>

#include "compiler/backend/array/streams.h"
#include "compiler/ir/query.h"
#include "compiler/schedule/nests/bundling.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/schedule/search/estimate.h"
#include "compiler/schedule/search/unrolling.h"

namespace synapse::compiler {
namespace {

using tilearray::Node;

/// How far above both bounds a grid may be before another mapping is worth its compile time.
constexpr double kNearBound = 1.25;

/// A run this much longer than that is not explained by its start and end alone.
constexpr double kOverheads = 10'000;

/// The cycles within which a grid need not fear an unrolled loop.
double safe_cycles(const NestProgram& lowered, const loops::Nest& nest,
                   const arch::Architecture& arch) {
  const auto macs = static_cast<double>(ir::count_points(nest.statements[0].domain));
  double bytes = 0;
  for (const tilearray::Tensor& tensor : lowered.program().tensors)
    bytes += (tensor.bundling ? 4 : ir::byte_size(tensor.type)) *
             static_cast<double>(ir::element_count(tensor.shape));
  // Each term of an unrolled sum needs a port of its own.
  const auto ports =
      arch::kLoadPorts * std::ranges::count_if(arch.tiles(), &arch::Tile::has_memory);
  const auto lanes = static_cast<double>(std::min(std::ssize(arch.tiles()), ports));
  const double bound = std::max(macs / lanes, bytes / arch.main_memory().bytes_per_cycle);
  return kNearBound * bound + arch.main_memory().latency;
}

/// Whether the dot products are so long, and so many tiles have them, that widening cannot win.
bool surely_gains(const loops::Contraction& bundled, const arch::Architecture& arch) {
  constexpr int kLongEnough = 32;
  const arch::Opcode dot = loops::multiply_add(bundled.left.tensor, bundled.right.tensor);
  return bundled.left.tensor.bundling->count >= kLongEnough &&
         std::ranges::all_of(arch.tiles(),
                             [&](const arch::Tile& tile) { return tile.supports(dot); });
}

}  // namespace

OrRefusal<std::vector<NestProgram>> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                                 const Target& target,
                                                 std::optional<int> most_side) {
  std::vector<NestProgram> found;
  std::optional<Refusal> first_refusal;
  const auto offer = [&](std::string_view name, OrRefusal<NestProgram> program) {
    if (program) return found.push_back(*std::move(program));
    target.explain(nest.name, "{}: refused: {}", name, program.error().reason);
    if (!first_refusal) first_refusal = program.error();
  };

  const Dataflow asked = target.options.dataflow;
  OrRefusal<loops::Contraction> contraction = loops::find_any_contraction(kernel, nest);
  const bool is_plain = contraction && contraction->is_plain();
  if (contraction && nest.keeps_order) {
    contraction = refuse("the schedule fixes the order of its loops");
  } else if (contraction && !target.arch.is_packed() &&
             (contraction->left.tensor.is_unsigned || contraction->right.tensor.is_unsigned)) {
    contraction = refuse("only a packed scratchpad extends a factor with zeros");
  } else if (contraction && (asked == Dataflow::Auto || !is_plain) &&
             std::ssize(nest.loops) < nest.shared + 3) {
    contraction = refuse("it has too few loops to fill a grid");
  }
  if (!contraction) target.explain(nest.name, "no dataflow: {}", contraction.error().reason);
  const auto offer_dataflows = [&](const loops::Contraction& form) {
    for (Dataflow dataflow : kDataflows) {
      if (asked != Dataflow::Auto && asked != dataflow) continue;
      offer(fmt::format("dataflow {}{}", name(dataflow),
                        form.bundled_loop ? " with dot products" : ""),
            target.dataflows(form, dataflow, target.arch).map([&](NestProgram program) {
              if (!is_plain) confine(program, nest.statements[0].domain);
              return program;
            }));
    }
  };
  if (contraction) {
    contraction->most_side = most_side;
    const OrRefusal<loops::Contraction> bundled = loops::bundle_factors(*contraction, target.arch);
    if (bundled) {
      offer_dataflows(*bundled);
    } else if (ir::byte_size(contraction->left.tensor.type) < 4) {
      target.explain(nest.name, "no dot products: {}", bundled.error().reason);
    }
    if (found.empty() || !surely_gains(*bundled, target.arch)) offer_dataflows(*contraction);
  }
  if (!found.empty() || most_side) return found;
  if (is_plain && asked != Dataflow::Auto && !contraction->subtracts)
    return tl::unexpected(*first_refusal);
  OrRefusal<std::vector<NestProgram>> general = map_general_loops(kernel, nest, target);
  if (general) return general;
  target.explain(nest.name, "general loop: refused: {}", general.error().reason);
  return tl::unexpected(first_refusal.value_or(general.error()));
}

bool deserves_general_loop(std::span<const NestProgram> tried, const OrRefusal<TimedNest>& best,
                           const ir::Kernel& kernel, const loops::Nest& nest,
                           const Target& target) {
  const auto is_dataflow = [](const NestProgram& program) { return !program.dataflow.empty(); };
  if (!std::ranges::all_of(tried, is_dataflow)) return false;
  if (!best && !loops::find_contraction(kernel, nest)) return true;
  if (target.options.dataflow != Dataflow::Auto) return false;
  // A skinny shape fills a few lines of a grid. Unrolled as a general loop, it folds onto the rest.
  const double safe = safe_cycles(tried.front(), nest, target.arch);
  return !best || best->cycles > safe + kOverheads ||
         Estimator(best->program, target.arch).least_busy() > safe;
}

NestProgram as_written(const mapper::Mapped& mapped) {
  const tilearray::Program& program = mapped.program;
  const int loops = static_cast<int>(program.loops.size());
  NestProgram result{.mapped = std::make_shared<const mapper::Mapped>(mapped),
                     .permutable = program.orderings.empty()};

  // Partial sums of a period may be added up in memory, but no other value outlives a launch.
  const bool adds_only = std::ranges::all_of(program.nodes, [](const Node& node) {
    return node.kind != Node::Kind::Store || node.update != Node::Update::Overwrite;
  });
  int whole_loops = std::max(0, program.period_loops - 1);
  std::vector<int> directions(program.tensors.size());
  for (const Node& node : program.nodes) {
    const bool carries = std::ranges::any_of(
        node.operands, [](const tilearray::Operand& operand) { return operand.distance > 0; });
    const bool restarts = node.initial.kind != tilearray::Operand::Kind::None;
    const bool partial_sum = adds_only && node.restart_loops == program.period_loops;
    if (carries && !(restarts && partial_sum))
      whole_loops = std::max(whole_loops, restarts ? node.restart_loops : loops);
    if (codegen::accesses_memory(node))
      directions[node.stream.tensor] |= node.kind == Node::Kind::Store ? 2 : 1;
  }
  result.permutable &= adds_only && std::ranges::find(directions, 3) == directions.end();
  for (int loop = 0; loop < loops; ++loop) {
    result.origins.push_back({loop});
    result.splittable.push_back(loop < loops - whole_loops &&
                                is_constant(program.loops[loop].extent));
  }
  return result;
}

}  // namespace synapse::compiler
