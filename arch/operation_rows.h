#pragma once

#include <memory>
#include <span>
#include <vector>

#include "arch/description.h"

namespace synapse::arch {

/// The built-in rows by opcode, and then those of the description in its order. The result keeps
/// its own copy of their text. Throws UserError for an operation that cannot be built.
std::shared_ptr<const std::vector<Operation>> operation_rows(
    std::span<const DescribedOperation> described);

}  // namespace synapse::arch
