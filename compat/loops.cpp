#include "compat/loops.h"

#include <algorithm>
#include <set>

#include "compiler/schedule/search/unrolling.h"

namespace synapse::loops {
namespace {

double memory_cycles(const tilearray::Program& program, double iterations,
                     const arch::MainMemory& memory) {
  std::set<std::pair<int, Node::Kind>> transfers;
  for (const Node& node : program.nodes) {
    if (node.kind == Node::Kind::Load || node.update == Node::Update::Add) {
      transfers.emplace(node.stream.tensor, Node::Kind::Load);
    }
    if (node.kind == Node::Kind::Store) transfers.emplace(node.stream.tensor, node.kind);
  }
  double words = 0;
  for (const auto& [tensor, kind] : transfers) {
    const auto elements = static_cast<double>(ir::element_count(program.tensors[tensor].shape));
    words += std::min(elements, iterations);
  }
  return words * sizeof(std::uint32_t) / memory.bytes_per_cycle;
}

}  // namespace

int useful_factor(const tilearray::Program& program, int shared, const arch::MainMemory& memory,
                  int cycles_each) {
  constexpr double kExposed = 0.25;
  const double iterations = trip_count(program.loops, shared);
  const double transfer = memory_cycles(program, iterations, memory);
  const auto cycles = [&](int factor) {
    const double compute = cycles_each * iterations / factor;
    return std::max(compute, transfer) + kExposed * std::min(compute, transfer) +
           factor * weight(program);
  };
  int factor = 1;
  while (factor < kMaxUnroll && cycles(2 * factor) < cycles(factor)) factor *= 2;
  return factor;
}

std::vector<Item> split_into_nests(const ir::Kernel& kernel,
                                   const std::optional<isl::schedule>& schedule,
                                   const arch::Architecture* arch) {
  if (schedule) {
    if (auto items = split_as_scheduled(kernel, *schedule, arch)) return *std::move(items);
  }
  // Where the host shares a loop with the array, the loop is distributed.
  ir::Kernel ordered = kernel;
  ordered.order = schedule.value_or(kernel.order);
  if (arch == nullptr) return split_by_dependences(ordered, nullptr);
  const SplitTarget target{*arch,
                           [&](const Nest& nest) { return comfortable_ii(kernel, nest, *arch); }};
  return split_by_dependences(ordered, &target);
}

MappedNest map_nest(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch,
                    const mapper::MapOptions& options) {
  const compiler::CompileOptions all{.mapper = options};
  const compiler::NestProgram program =
      value_or_throw(compiler::map_general_loop(kernel, nest, {arch, all}));
  MappedNest mapped{*program.mapped, {}, program.splittable, program.permutable};
  for (const compiler::LoopOrigin& origin : program.origins)
    mapped.unroll.push_back(static_cast<int>(origin.factor));
  return mapped;
}

}  // namespace synapse::loops
