#pragma once

#include <functional>

#include "compiler/frontend/mlir/input/induction.h"

// Loops that a test ends, as loops of the body. One that data ends keeps a flag, which guards all
// that it does.
namespace synapse::frontend {

/// Imports all but a block's terminator.
using BlockImporter = std::function<OrRefusal<void>(mlir::Block&)>;

/// With the counters that the induction names. Gives false, with the body left as it was, where one
/// of them wraps around. Without `trips`, the loop is open.
OrRefusal<bool> import_while(Scope& scope, mlir::scf::WhileOp loop, const Induction& induction,
                             const BlockImporter& import);

/// For an `scf.for` or an `affine.for` whose bounds or step are not affine. It becomes an open
/// loop.
OrRefusal<void> import_open_for(Scope& scope, mlir::Operation* loop, Scalar lower, Scalar upper,
                                Scalar step, const BlockImporter& import);

}  // namespace synapse::frontend
