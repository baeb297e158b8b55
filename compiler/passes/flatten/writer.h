#pragma once

#include <string>
#include <vector>

#include "compiler/passes/flatten/paths.h"

namespace synapse::compiler::flatten {

/// Statements that do the writes in order, on `domain`. A read that a write may overtake goes
/// through a new scalar of the kernel, which lowering keeps on the tiles.
std::vector<ir::Statement> write_statements(ir::Kernel& kernel, const Values& values,
                                            const std::vector<Write>& writes,
                                            const isl::set& domain, const std::string& prefix);

}  // namespace synapse::compiler::flatten
