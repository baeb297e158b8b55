#pragma once

#include <string>
#include <vector>

#include "compiler/passes/flatten/paths.h"

namespace synapse::compiler::flatten {

/// A nest as one open loop, each iteration of which runs it from one stop to the next.
struct Machine {
  std::vector<ir::Statement> start;  ///< They run before that loop.
  std::vector<ir::Statement> body;
  int operations = 0;  ///< About those of an iteration.
};

/// `depth` loops stand around the nest. The kernel gets new scalars, and is else left as it is.
Machine make_machine(ir::Kernel& kernel, const poly::TreeNode& nest, int depth,
                     const std::string& prefix, Stops stops);

}  // namespace synapse::compiler::flatten
