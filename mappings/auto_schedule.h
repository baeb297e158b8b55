#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/backend/array/generate.h"
#include "compiler/backend/array/tiling.h"
#include "mappings/compile.h"
#include "mappings/lowered.h"

namespace synapse::mappings {

/// What a search needs to try out a plan.
struct Target {
  const arch::Architecture& arch;
  const CompileOptions& options;
  std::span<const codegen::Allocation> allocations;
  arch::Address image_address = 0;

  codegen::Generated generate(std::span<const codegen::Step> steps) const {
    return codegen::generate(steps, allocations, image_address, arch);
  }
  std::optional<double> judge(const arch::Image& image) const;
};

struct Scheduled {
  NestProgram lowered;
  codegen::Tiling tiling;
  double cycles = 0;
  double traffic = 0;
};

/// The fastest tiling of any of the alternatives; of equals, the first.
/// Throws UserError where the hardware can run none.
Scheduled auto_schedule(std::span<const NestProgram> alternatives, const Target& target);

/// The step that runs the last of the shared loops around `body`.
codegen::Step repeat(std::span<const tilearray::Loop> shared, std::vector<codegen::Step> body);

}  // namespace synapse::mappings
