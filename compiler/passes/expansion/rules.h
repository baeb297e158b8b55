#pragma once

#include "compiler/ir/kernel.h"

// Which formula stands for which operation of a kernel.
namespace synapse::compiler::expansion {

/// Spells each function of f32 with the array's operations.
ir::Statement expand_functions(const ir::Statement& statement);

/// Gives the `scale` unit each rounded and shifted i64 product of two words that ends as a word.
ir::Statement use_scale_unit(const ir::Statement& statement);

/// Spells each i64 operation on pairs of words. The statement has no f64.
ir::Statement expand_wide_integers(const ir::Statement& statement);

}  // namespace synapse::compiler::expansion
