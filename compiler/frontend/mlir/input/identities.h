#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "compiler/frontend/mlir/input/graph.h"

namespace synapse::frontend {

/// A float operation of the `math` dialect, spelled with those that kernels have; or nothing.
std::optional<Scalar> apply_identity(Graph& graph, std::string_view name,
                                     const std::vector<Scalar>& operands);

}  // namespace synapse::frontend
