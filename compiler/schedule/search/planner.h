#pragma once

#include <span>

#include "compiler/schedule/search/target.h"

// The search: it chooses a program, blocks and fusion for each nest, by their exact cycles.
namespace synapse::compiler {

/// Schedules items that all run on the array. With a refusal, `refused` gets the item that caused
/// it.
OrRefusal<ArraySchedule> schedule_items(const ir::Kernel& kernel,
                                        std::span<const loops::Item> items, const Target& target,
                                        const loops::Item** refused = nullptr);

/// Schedules a TileArray program, and first maps it if it has no placements.
OrRefusal<ArraySchedule> schedule_program(const mapper::Mapped& program, const Target& target);

}  // namespace synapse::compiler
