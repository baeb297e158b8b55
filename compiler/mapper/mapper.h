#pragma once

#include <cstdint>

#include "arch/architecture.h"
#include "compiler/mapper/mapping.h"
#include "compiler/tilearray/program.h"

namespace synapse::mapper {

struct MapOptions {
  std::uint64_t seed = 0;
  bool exact = false;  ///< Find the smallest II with a SAT solver; for small graphs.
  int max_ii = 0;      ///< Give up above this II; 0 means the control memory's depth.
};

struct Mapped {
  /// The input, with its nodes' ids kept. Nodes may be appended, as for a second constant.
  tilearray::Program program;
  Mapping mapping;
};

/// Throws UserError, naming the unit, where no tile can run a node.
Bounds lower_bounds(const tilearray::Program& program, const arch::Architecture& arch);

/// Places the nodes that name no tile, schedules and routes, then verifies the result.
/// Throws UserError, saying what would work, where it finds no mapping.
Mapped map(tilearray::Program program, const arch::Architecture& arch,
           const MapOptions& options = {});

}  // namespace synapse::mapper
