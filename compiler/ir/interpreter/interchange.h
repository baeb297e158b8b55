#pragma once

#include "compiler/ir/interpreter/loops.h"

namespace synapse::ir::interpreter {

/// Where a lone statement's innermost loop is too short to fill the lanes, as in a convolution,
/// moves inside it a longer loop whose iterations write different elements. Each element is still
/// computed in the source's order.
void lengthen_innermost_loops(Loops& loops);

}  // namespace synapse::ir::interpreter
