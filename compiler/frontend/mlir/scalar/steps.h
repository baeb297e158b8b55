#pragma once

#include <mlir/IR/Operation.h>

// The steps that lower one function, in their order. Each throws UserError for what it cannot read.
namespace synapse::frontend::scalar {

/// Makes operands of the constants and arguments that attributes name, and plain types of
/// predicated ones. A kernel's block then uses the kernel's inputs themselves.
void unfold_operands(mlir::Operation* function);

/// Makes offsets of the pointers and memrefs that Neura's operations pass on, and gives each access
/// its buffer.
void resolve_pointers(mlir::Operation* function);

/// Makes loops and variables of counters, back edges and kernels. Of the operations on predicates,
/// that leaves `phi`, the grants and `extract_predicate`.
void build_loops(mlir::Operation* function);

/// Replaces each remaining operation, and computes its predicate beside it.
void replace_operations(mlir::Operation* function);

}  // namespace synapse::frontend::scalar
