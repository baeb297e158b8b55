#pragma once

#include <optional>

#include "mappings/compile.h"
#include "mappings/contraction.h"
#include "mappings/lowered.h"

namespace synapse::mappings {

/// Maps one dataflow (not `Auto`) on the best part of the array that routes.
/// Throws UserError where none does.
NestProgram map_contraction(Contraction contraction, Dataflow dataflow,
                            const arch::Architecture& arch);

/// The dataflow's program for a kernel that is one contraction, with or without the zeroing of its
/// output before it; nothing for any other kernel. `Auto` means weight-stationary.
std::optional<mapper::Mapped> map_contraction(const ir::Kernel& kernel,
                                              const arch::Architecture& arch,
                                              Dataflow dataflow = Dataflow::Auto);

}  // namespace synapse::mappings
