#pragma once

#include <vector>

#include "compiler/ir/isl/memo.h"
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

/// The same for one nest with many factors. It remembers its programs for equal nests, on machines
/// that differ only in their memories.
class NestLowering {
 public:
  /// Keeps a reference to all three.
  NestLowering(const ir::Kernel& kernel, const Nest& nest, const arch::Architecture& arch);

  OrRefusal<LoweredNest> operator()(const std::vector<int>& unroll) const;

 private:
  const ir::Kernel& kernel_;
  const Nest& nest_;
  const arch::Architecture& arch_;
  poly::Key key_;
};

}  // namespace synapse::loops
