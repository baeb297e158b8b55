#pragma once

#include <vector>

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// Lowers any nest to programs, unrolled as its user has or else where that pays, and maps them.
/// The likeliest comes first. Their loops are the nest's, and their tensors have the buffers'
/// names.
OrRefusal<std::vector<NestProgram>> map_general_loops(const ir::Kernel& kernel,
                                                      const loops::Nest& nest,
                                                      const Target& target);

/// The first of those.
OrRefusal<NestProgram> map_general_loop(const ir::Kernel& kernel, const loops::Nest& nest,
                                        const Target& target);

}  // namespace synapse::compiler
