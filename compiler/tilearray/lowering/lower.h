#pragma once

#include <vector>

#include "compiler/schedule/nests/nest.h"
#include "compiler/tilearray/lowering/ordering.h"

namespace synapse::loops {

struct LoweredNest {
  tilearray::Program program;
  Parallelism parallelism;
};

/// The nest as a program in which an iteration does `unroll[loop]` neighbouring ones of each loop.
/// An unrolled loop has the same extent throughout a launch, and sets no other. It carries nothing,
/// or else all the loops inside it are unrolled whole.
OrRefusal<LoweredNest> try_lower(const ir::Kernel& kernel, const Nest& nest,
                                 const std::vector<int>& unroll, const arch::Architecture& arch);

}  // namespace synapse::loops
