#pragma once

#include "compiler/backend/source/statement.h"

namespace synapse::render {

/// Writes any nest. Threads share the loops that are marked parallel or, with no mark or on a GPU,
/// the outermost ones that carry no dependence.
void print_loops(Printer& printer, poly::TreeNode nest,
                 const std::vector<poly::Dependence>& dependences);

}  // namespace synapse::render
