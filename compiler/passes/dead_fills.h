#pragma once

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// Drops each statement that fills a buffer with a constant which nothing reads before a TileArray
/// program overwrites all of it. A matrix product that a pattern has replaced leaves such a fill.
Function drop_dead_fills(Function function);

}  // namespace synapse::compiler
