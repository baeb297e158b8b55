#pragma once

#include <mlir/IR/Operation.h>

namespace synapse::frontend {

/// Makes an `scf.for` of each `scf.while` that counts up to a bound. A machine without exits can
/// run that one even if its bound comes from data, and the images of release 0.1.0 were made from
/// it.
void replace_counting_whiles(mlir::Operation* function);

}  // namespace synapse::frontend
