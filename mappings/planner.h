#pragma once

#include <span>
#include <string>
#include <vector>

#include "compiler/schedule/nests/nest.h"
#include "mappings/auto_schedule.h"

namespace synapse::mappings {

/// Steps for the array, and what the report and the listings say of them.
struct Plan {
  std::vector<codegen::Step> steps;
  std::vector<codegen::KernelSummary> kernels;
  std::vector<std::shared_ptr<const mapper::Mapped>> mapped;
  std::set<std::string> regrouped;
  std::string schedule;

  void append(Plan other);
  /// Records one program; `blocks` is how it was cut.
  void describe(const NestProgram& lowered, std::string blocks);
};

/// The block loops in their order, then the loops that a block takes whole, in source iterations.
std::string block_sizes(const NestProgram& lowered, const codegen::Tiling& tiling,
                        std::span<const tilearray::Loop> source_loops);

/// Plans items that all run on the array. Throws UserError where one cannot be mapped.
Plan plan_items(const ir::Kernel& kernel, std::span<const loops::Item> items, const Target& target);

/// Plans a TileArray program that is mapped already.
Plan plan_program(const mapper::Mapped& mapped, const Target& target);

}  // namespace synapse::mappings
