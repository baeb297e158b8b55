#pragma once

#include <isl/cpp.h>

#include <string>

#include "compiler/backend/array/tiling.h"
#include "compiler/schedule/nests/nest.h"
#include "mappings/lowered.h"

namespace synapse::mappings {

/// From a statement's instances to the iterations of the program that runs them.
isl::multi_aff to_iterations(const ir::Statement& statement, const NestProgram& lowered);

/// The order in which the nest's instances run: scratchpad blocks, then the hardware's loops over
/// array tiles and streams, then what the array does at once.
isl::schedule schedule_tree(const loops::Nest& nest, const NestProgram& lowered,
                            const codegen::Tiling& tiling);

/// Throws InternalError where that order breaks a dependence of a contraction. A sum over several
/// loops may be reordered; one over a single loop keeps its order.
void check_contraction_schedule(const ir::Kernel& kernel, const loops::Nest& nest,
                                const isl::schedule& schedule);

/// ISL's YAML, one node to a line.
std::string to_text(const isl::schedule& schedule);

}  // namespace synapse::mappings
