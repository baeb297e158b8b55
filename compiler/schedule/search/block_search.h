#pragma once

#include <vector>

#include "compiler/schedule/search/estimate.h"
#include "compiler/schedule/search/options.h"
#include "support/refusal.h"

namespace synapse::compiler {

/// The cycles of a shape that the estimate does not fit into the scratchpad.
inline constexpr double kNoEstimate = 1e30;

struct RankedShape {
  BlockShape tiling;
  Estimate estimate;
};

/// Legal tilings that keep to the user's sizes and order, the most promising first. Where nothing
/// fits the scratchpad it gives the smallest blocks, so that the refusal names what they need.
OrRefusal<std::vector<RankedShape>> rank_block_shapes(const NestProgram& lowered,
                                                      const arch::Architecture& arch,
                                                      const CompileOptions& options);

}  // namespace synapse::compiler
