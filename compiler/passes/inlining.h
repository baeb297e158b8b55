#pragma once

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

/// Moves the arithmetic of each elementwise statement into the one statement that reads its values,
/// where no value is then computed twice. A mere copy may be repeated. Returns whether any moved.
bool inline_producers(ir::Kernel& kernel);

}  // namespace synapse::compiler
