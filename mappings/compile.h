#pragma once

#include "compiler/schedule/search/options.h"

namespace synapse::mappings {
using compiler::CompileOptions;
using compiler::CycleCounter;
using compiler::Dataflow;
}  // namespace synapse::mappings
