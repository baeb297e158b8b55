#pragma once

#include "compiler/schedule/nests/contraction.h"
#include "compiler/schedule/search/nest_program.h"
#include "compiler/schedule/search/options.h"

namespace synapse::mappings {

/// The library that the compiler is handed: maps one dataflow, which is not `Auto`, on the best
/// part of the array that routes. Refuses where none does.
OrRefusal<compiler::NestProgram> map_dataflow(loops::Contraction contraction,
                                              compiler::Dataflow dataflow,
                                              const arch::Architecture& arch);

}  // namespace synapse::mappings
