#pragma once

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// Schedules an outermost serial loop, in the first of these ways that fits the scratchpad:
/// 1. For a user's schedule: an iteration is a block, whose temporaries never leave the scratchpad.
/// 2. All of the data stays in the scratchpad, so that nothing moves between the launches.
/// 3. Each nest is cut into blocks of its own, and they meet in main memory.
OrRefusal<ArraySchedule> schedule_serial(const ir::Kernel& kernel, const loops::Serial& serial,
                                         const Target& target);

}  // namespace synapse::compiler
