#pragma once

#include "compiler/schedule/search/fusion.h"

namespace synapse::compiler {

/// Runs a short elementwise nest on a contraction's sums as they leave the grid, so that the two
/// are one program. Only `consumer` may read what `producer` writes. Refuses where that takes
/// `to_beat` cycles or more.
OrRefusal<ArraySchedule> with_epilogue(const ir::Kernel& kernel, const FusionMember& producer,
                                       const FusionMember& consumer, const Target& target,
                                       std::optional<double> to_beat);

}  // namespace synapse::compiler
