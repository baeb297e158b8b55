#pragma once

#include "compiler/schedule/search/fusion.h"

// What comes just before and just after a contraction, done by its own program.
namespace synapse::compiler {

/// Runs a short elementwise nest on a contraction's sums as they leave the grid, so that the two
/// are one program. Only `consumer` may read what `producer` writes. Refuses where that takes
/// `to_beat` cycles or more.
OrRefusal<ArraySchedule> with_epilogue(const ir::Kernel& kernel, const FusionMember& producer,
                                       const FusionMember& consumer, const Target& target,
                                       std::optional<double> to_beat);

/// Leaves out a nest that only copies a bias or a residual to where a contraction then adds its
/// sums. The DMA loads each block of the sums from there.
OrRefusal<ArraySchedule> with_seed(const ir::Kernel& kernel, const FusionMember& copy,
                                   const FusionMember& product, const Target& target);

}  // namespace synapse::compiler
