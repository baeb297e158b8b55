#pragma once

#include <vector>

#include "compiler/schedule/nests/nest.h"
#include "mappings/auto_schedule.h"

namespace synapse::mappings {

/// The ways to map a nest that are worth timing, the preferred one first: the dataflows for a
/// contraction, and the general mapper for the rest. Throws UserError where none maps.
std::vector<NestProgram> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                      const Target& target);

NestProgram lower_generally(const ir::Kernel& kernel, const loops::Nest& nest,
                            const Target& target);

/// A user's program, with the freedom to cut it into blocks that its own nodes leave.
NestProgram as_written(const mapper::Mapped& mapped);

}  // namespace synapse::mappings
