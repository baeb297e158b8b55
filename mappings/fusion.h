#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mappings/planner.h"

namespace synapse::mappings {

struct FusionMember {
  const loops::Nest* nest = nullptr;
  std::vector<NestProgram> lowerings;
  Scheduled alone;  ///< How it runs unfused.
};

struct Fused {
  std::size_t count = 0;
  Plan plan;
};

/// Computes the first nests of a run at the blocks of their consumer, so that the temporaries
/// between them stay in the scratchpad. Nothing where that is illegal or saves no traffic.
std::optional<Fused> fuse_leading(const ir::Kernel& kernel, std::span<const FusionMember> run,
                                  const Target& target);

}  // namespace synapse::mappings
