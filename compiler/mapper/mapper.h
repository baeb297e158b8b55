#pragma once

#include <cstdint>

#include "arch/architecture.h"
#include "compiler/mapper/mapping.h"
#include "compiler/tilearray/program.h"
#include "support/refusal.h"

namespace synapse::mapper {

struct MapOptions {
  std::uint64_t seed = 0;
  bool exact = false;    ///< Find the smallest II with a SAT solver; for small graphs.
  int max_ii = 0;        ///< Give up above this II; 0 means the control memory's depth.
  bool hurried = false;  ///< Give up soon, as the caller has another program that maps.
};

struct Mapped {
  /// The input, with its nodes' ids kept. Nodes may be appended, as for a second constant.
  tilearray::Program program;
  Mapping mapping;
};

/// Refuses where no II can work, as when no tile can run a node. Throws UserError only where the
/// program fails `tilearray::check`.
OrRefusal<Bounds> try_lower_bounds(const tilearray::Program& program,
                                   const arch::Architecture& arch);

/// Places the nodes that name no tile, schedules and routes, then verifies the result. Where it
/// finds no mapping, the refusal says what would work. Throws as `try_lower_bounds` does.
OrRefusal<Mapped> try_map(tilearray::Program program, const arch::Architecture& arch,
                          const MapOptions& options = {});

// For a caller with nothing else to try: a refusal becomes a UserError.
Bounds lower_bounds(const tilearray::Program& program, const arch::Architecture& arch);
Mapped map(tilearray::Program program, const arch::Architecture& arch,
           const MapOptions& options = {});

}  // namespace synapse::mapper
