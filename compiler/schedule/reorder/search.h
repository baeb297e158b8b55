#pragma once

#include <optional>
#include <vector>

#include "compiler/schedule/nests/nest.h"

namespace synapse::loops {

/// The kernel's statements, or pieces of them, in nests that leave the array far more to do at
/// once than the source's order does. Nothing where it finds none.
std::optional<std::vector<Item>> find_parallel_order(const ir::Kernel& kernel);

/// About the cycles of the kernel in its own order, or 0 where the model cannot tell.
double cycles_as_written(const ir::Kernel& kernel);

}  // namespace synapse::loops
