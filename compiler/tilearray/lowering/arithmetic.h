#pragma once

#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/tilearray/lowering/graph.h"

// The kernel's operations as tile operations. In a word, an i1 is 0 or 1, other narrow integers are
// sign-extended, and an i64 is its low half.
namespace synapse::loops {

Operand lower_constant(const ir::Op& op);

/// An operation with operands, the first of which has type `from`.
Operand lower_operation(Graph& graph, const ir::Op& op, ir::Type from,
                        std::vector<Operand> operands);

/// The word of `type` with the same low bits.
Operand wrap(Graph& graph, const Operand& word, ir::Type type);
Operand negate(Graph& graph, const Operand& value, ir::Type type);

}  // namespace synapse::loops
