#pragma once

#include <span>

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// One nest by itself: a program, its blocks, and what they cost.
struct TimedNest {
  NestProgram program;
  BlockShape shape;
  double cycles = 0;
  double traffic = 0;  ///< As in `Generated`.
};

/// The fastest blocks of any of the alternatives that keep the nest's dependences; of equals, the
/// first. Within 1%, blocks that move each element only once count as faster. Refuses where the
/// hardware can run none, or where none seems able to take fewer cycles than `to_beat`.
OrRefusal<TimedNest> fastest_blocks(const ir::Kernel& kernel, const loops::Nest& nest,
                                    std::span<const NestProgram> alternatives, const Target& target,
                                    std::optional<double> to_beat = {});

}  // namespace synapse::compiler
