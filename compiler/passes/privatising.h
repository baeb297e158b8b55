#pragma once

#include <map>
#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// By buffer: the buffers whose values, and so whose sums, it has taken over.
using Tenants = std::multimap<std::string, std::string>;

/// Where each iteration of some loops makes a small buffer's values anew, gives each its own place
/// for them: the element that the result goes to, or else a part of a new temporary, whose name
/// starts with `prefix`. The iterations then no longer wait for each other.
Tenants privatise(ir::Kernel& kernel, const std::string& prefix);

}  // namespace synapse::compiler
