#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/mapper/mapper.h"
#include "compiler/schedule/nests/split.h"
#include "compiler/schedule/search/cost.h"
#include "compiler/tilearray/lowering/lower.h"

namespace synapse::loops {

inline constexpr int kMaxUnroll = 16;

/// The power of two past which unrolling saves less than it costs to configure. An iteration
/// takes `cycles_each`.
int useful_factor(const tilearray::Program& program, int shared, const arch::MainMemory& memory,
                  int cycles_each = 1);

/// With a schedule, the loops are that schedule's. With an architecture, statements stay together
/// where they fit it and that pays.
std::vector<Item> split_into_nests(const ir::Kernel& kernel,
                                   const std::optional<isl::schedule>& schedule = std::nullopt,
                                   const arch::Architecture* arch = nullptr);

/// As `compiler::NestProgram`, with the factor of each loop.
struct MappedNest {
  mapper::Mapped mapped;
  std::vector<int> unroll;
  std::vector<bool> splittable;
  bool permutable = false;
};

// Each of these throws its successor's refusal as a UserError.

MappedNest map_nest(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch,
                    const mapper::MapOptions& options);

inline LoweredNest lower(const ir::Kernel& kernel, const Nest& nest, const std::vector<int>& unroll,
                         const arch::Architecture& arch) {
  return value_or_throw(try_lower(kernel, nest, unroll, arch));
}

inline Parallelism order_accesses(Graph& graph, int shared_loops,
                                  const std::map<NodeId, int>& carried) {
  return value_or_throw(try_order_accesses(graph, shared_loops, carried));
}

inline int lower_bound(const tilearray::Program& program, const arch::Architecture& arch) {
  return value_or_throw(least_ii(program, arch));
}

}  // namespace synapse::loops
