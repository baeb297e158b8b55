#pragma once

#include "compiler/frontend/mlir/module.h"

// Float operations that a plain conversion would round wrongly.
namespace synapse::frontend {

/// Replaces a `math.fpowi` by a `math.powf`, where a float holds each exponent that it can have.
void expand_power_if_exact(mlir::Operation* power);

/// On scalars: spells the other integer powers, and each `arith.truncf` with a rounding mode.
void expand_roundings(mlir::Operation* function);

}  // namespace synapse::frontend
