#include "compiler/schedule/search/cost.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "compiler/backend/array/streams.h"
#include "compiler/ir/query.h"
#include "compiler/mapper/mapper.h"
#include "compiler/schedule/nests/lookups.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::loops {
namespace {

using tilearray::Program;

/// About the cycles that main memory needs for the elements that a launch of those extents touches.
double transfer_cycles(const ir::Kernel& kernel, const Program& program,
                       const std::vector<double>& extents, const arch::MainMemory& memory) {
  std::map<std::pair<int, Node::Kind>, double> moved;
  for (const Node& node : program.nodes) {
    if (!codegen::accesses_memory(node)) continue;
    double touched = 1;
    for (std::size_t loop = 0; loop < extents.size(); ++loop) {
      if (codegen::is_indexed(node) || codegen::uses_loop(node.stream, loop))
        touched *= extents[loop];
    }
    const tilearray::Tensor& tensor = program.tensors[node.stream.tensor];
    // Fusion may keep a temporary from ever reaching main memory.
    if (node.kind == Node::Kind::Store &&
        kernel.buffers[ir::buffer_index(kernel, tensor.name)].role == ir::Buffer::Role::Temporary)
      continue;
    touched = std::min(touched, static_cast<double>(ir::element_count(tensor.shape)));
    const auto note = [&](Node::Kind kind) {
      double& most = moved[{node.stream.tensor, kind}];
      most = std::max(most, touched * ir::byte_size(tensor.type));
    };
    note(node.kind);
    if (node.update == Node::Update::Add) note(Node::Kind::Load);
  }
  double total = 0;
  for (const auto& [transfer, bytes] : moved) total += bytes;
  return total / memory.bytes_per_cycle;
}

/// At least the launch parameters that the program needs: one for each linear part.
std::size_t linear_parts(const Program& program) {
  std::set<std::vector<std::int64_t>> parts;
  for (const Node& node : program.nodes) {
    const tilearray::Stream& stream = node.stream;
    std::vector<std::int64_t> address{stream.tensor};
    for (std::size_t dim = 0; dim < stream.subscripts.size(); ++dim) {
      const Affine& subscript = stream.subscripts[dim];
      for (std::size_t loop = 0; loop < program.loops.size(); ++loop) {
        address.push_back(subscript.coefficient(loop));
      }
      const Interval values = value_range(subscript, program.loops);
      if (node.kind == Node::Kind::Count || values.low < 0 ||
          values.high >= program.tensors[stream.tensor].shape[dim]) {
        parts.insert(subscript.coefficients);
      }
    }
    parts.insert(address);
    for (const tilearray::Guard& guard : stream.guards) parts.insert(guard.value.coefficients);
  }
  for (const tilearray::Loop& loop : program.loops) parts.insert(loop.extent.coefficients);
  return parts.size();
}

/// Whether two stores move through a large tensor in different ways, which takes a box of it all.
bool crowds_scratchpad(const Program& program, const arch::Architecture& arch) {
  std::map<int, const tilearray::Stream*> first_stores;
  for (const Node& node : program.nodes) {
    if (node.kind != Node::Kind::Store) continue;
    const tilearray::Stream& stream = node.stream;
    const tilearray::Stream& first = *first_stores.emplace(stream.tensor, &stream).first->second;
    if (!std::ranges::equal(first.subscripts, stream.subscripts, {}, &Affine::coefficients,
                            &Affine::coefficients) &&
        2 * ir::element_count(program.tensors[stream.tensor].shape) >
            std::int64_t{arch.banks()} * arch.bank_rows()) {
      return true;
    }
  }
  return false;
}

}  // namespace

OrRefusal<int> least_ii(const Program& program, const arch::Architecture& arch) {
  return mapper::try_lower_bounds(program, arch).map([](const mapper::Bounds& bounds) {
    return std::max(bounds.res_mii, bounds.rec_mii);
  });
}

int least_cycles(const Program& program, const arch::Architecture& arch) {
  const int inner = fastest_loop(program.loops);
  const auto repeats_a_sum = [&](const Node& node) {
    return node.update != Node::Update::Overwrite && ir::is_float(node.type) &&
           !codegen::is_indexed(node) && !codegen::uses_loop(node.stream, inner);
  };
  const bool waits =
      arch.pipeline().scratchpad && inner >= 0 && std::ranges::any_of(program.nodes, repeats_a_sum);
  return waits ? 1 + arch::pipelined_scratchpad::kFloatSumCycles : 1;
}

std::optional<int> comfortable_ii(const ir::Kernel& kernel, const Nest& nest,
                                  const arch::Architecture& arch) {
  if (!lookups_fit(kernel, nest, arch)) return std::nullopt;
  const auto lowered = NestLowering(kernel, nest, arch)(std::vector(nest.loops.size(), 1));
  if (!lowered) return std::nullopt;
  const Program& program = lowered->program;
  if (linear_parts(program) >= arch::kLaunchParameters || crowds_scratchpad(program, arch)) {
    return std::nullopt;
  }
  const OrRefusal<mapper::Bounds> bounds = mapper::try_lower_bounds(program, arch);
  if (!bounds) return std::nullopt;
  const int ii = std::max(bounds->res_mii, bounds->rec_mii);
  if (2 * ii <= arch.control_words() && 2 * bounds->res_mii <= arch.stream_contexts()) return ii;
  return std::nullopt;
}

bool crowds_banks(const Program& program, int ii, const arch::Architecture& arch) {
  std::vector<std::array<unsigned, 2>> ports(program.tensors.size());
  for (const Node& node : program.nodes) {
    if (codegen::accesses_memory(node)) ++ports[node.stream.tensor][node.kind == Node::Kind::Store];
  }
  int banks = 0;
  for (const auto& [loads, stores] : ports)
    banks += loads + stores == 0 ? 0 : std::bit_ceil((std::max(loads, stores) + ii - 1) / ii);
  return banks > arch.banks();
}

double weight(const Program& program) {
  double sum = 0;
  for (const Node& node : program.nodes) {
    sum += node.kind == Node::Kind::Compute ? 3 : node.kind == Node::Kind::Store ? 8 : 6;
  }
  return sum;
}

double launch_cycles(const ir::Kernel& kernel, const Nest& nest, const std::vector<int>& unroll,
                     const Program& program, int ii, const arch::Architecture& arch) {
  const std::vector<double> indices = middle(nest.loops);
  std::vector<double> extents(indices.size(), 1);
  double iterations = 1;
  for (std::size_t loop = nest.shared; loop < unroll.size(); ++loop) {
    extents[loop] = 2 * indices[loop] + 1;
    const double trips = extents[loop] / unroll[loop];
    iterations *= is_constant(nest.loops[loop].extent)
                      ? std::ceil(trips)
                      : std::max(1.0, trips + (1 - 1.0 / unroll[loop]) / 2);
  }
  const double share = nest.hull ? 0.5 : 1;
  const double compute = share * iterations * std::max(ii, least_cycles(program, arch));
  std::int64_t words = 0;
  for (const tilearray::Tensor& tensor : program.tensors) words += ir::element_count(tensor.shape);
  const bool is_resident =
      nest.shared > 0 && words <= std::int64_t{arch.banks()} * arch.bank_rows();
  const double transfer =
      is_resident ? 0 : share * transfer_cycles(kernel, program, extents, arch.main_memory());
  // A long nest has many blocks, and only the first and the last one show.
  constexpr double kExposed = 0.25;
  constexpr double kMostExposed = 500;
  const double exposed = std::min(kExposed * std::min(compute, transfer), kMostExposed);
  // An array that only just keeps up with main memory falls behind at every stall.
  constexpr double kStalls = 1.5;
  return std::max(compute, transfer) + exposed + weight(program) +
         kExposed * std::clamp(kStalls * compute - transfer, 0.0, (kStalls - 1) * transfer);
}

}  // namespace synapse::loops
