#pragma once

#include "compiler/frontend/mlir/input/view.h"

// What the MLIR importer offered before its refusals were returned values.
namespace synapse::frontend {

/// `try_reinterpret`, which throws its refusal.
View reinterpret(Body& body, const View& source, Scalar offset, const Subscripts& sizes,
                 const Subscripts& strides);

}  // namespace synapse::frontend
