#pragma once

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// Leaves to the DMA the lookups in tables that the scratchpad cannot hold, where that is quicker
/// than a pass for each part of the table. One statement lists the offsets, a second moves the
/// elements between the table and a temporary, and the old one uses that temporary.
Function with_gathers(Function function, const arch::Architecture& arch);

}  // namespace synapse::compiler
