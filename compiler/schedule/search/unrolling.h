#pragma once

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// Lowers any nest to a program, unrolls it as its user has or else where that pays, and maps it.
/// The program's loops are the nest's, in order, and its tensors have the buffers' names.
OrRefusal<NestProgram> map_general_loop(const ir::Kernel& kernel, const loops::Nest& nest,
                                        const Target& target);

}  // namespace synapse::compiler
