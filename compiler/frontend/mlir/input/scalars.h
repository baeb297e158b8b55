#pragma once

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

/// Makes every store a statement that may evaluate its own reads. A carried value that is only
/// stored accumulates in that element, and a load that a later store overtakes gets a temporary.
void place_scalars(Body& body);

}  // namespace synapse::frontend
