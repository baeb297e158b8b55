#pragma once

#include <string>

#include "compiler/frontend/mlir/module.h"

// MLIR's parser, verifier and passes recurse, so what is too deep for the stack is refused first.
namespace synapse::frontend {

/// Of brackets, and so of regions.
inline constexpr int kMaxNesting = 500;

/// Limits brackets, the operators of an affine expression, and aliases that use aliases.
void check_text_depth(llvm::StringRef text, const std::string& path);

/// Limits chains of tensors, views and affine values. `root` need not be verified.
void check_chains(mlir::Operation* root);

}  // namespace synapse::frontend
