#pragma once

#include <vector>

#include "mappings/compile.h"
#include "mappings/estimate.h"

namespace synapse::mappings {

struct Candidate {
  codegen::Tiling tiling;
  Estimate estimate;
};

/// Legal tilings that keep to the user's sizes and order, the most promising first. Where nothing
/// fits the scratchpad it gives the smallest blocks, so that the refusal names what they need.
std::vector<Candidate> candidate_tilings(const NestProgram& lowered, const arch::Architecture& arch,
                                         const CompileOptions& options);

}  // namespace synapse::mappings
