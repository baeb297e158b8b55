#pragma once

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// For a nest whose one statement is a gather or a scatter that the DMA does.
OrRefusal<ArraySchedule> schedule_transfer(const ir::Kernel& kernel, const loops::Nest& nest,
                                           const Target& target);

}  // namespace synapse::compiler
