#pragma once

#include "compiler/schedule/nests/nest.h"

namespace synapse::loops {

/// Splits each loop whose index a subscript divides, as in `x[i / 4]`, into a quotient loop and a
/// remainder loop. Such a subscript becomes affine, so that its tensor can stream in blocks.
Nest strip_mine_divisions(Nest nest);

}  // namespace synapse::loops
