#pragma once

#include <map>
#include <set>
#include <vector>

#include "compiler/frontend/mlir/input/statements.h"
#include "compiler/frontend/mlir/kernel/link.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

struct ImportedCode {
  Statements statements;
  /// In text order. Their tensors have the names of the function's buffers.
  std::vector<KernelGraph> graphs;
  std::vector<int> results;
  std::map<int, std::int64_t> index_limits;
  std::map<int, std::int64_t> fixed_scalars;
  std::set<int> ascending;
  std::map<int, std::vector<std::byte>> initial;
};

/// Imports a function that `lower_to_loops` has prepared. `arch` is for mapped kernels.
ImportedCode import_code(mlir::Operation* function, const std::map<int, ir::TensorView>& given,
                         const arch::Architecture& arch);

}  // namespace synapse::frontend
