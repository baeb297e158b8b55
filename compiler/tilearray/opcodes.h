#pragma once

#include "arch/operation.h"
#include "compiler/ir/kernel.h"

namespace synapse::tilearray {

/// The opcode that does an operation of a kernel alone, or `Nop`. Signs of conversions are ignored.
arch::Opcode opcode_for(const ir::Statement& statement, const ir::Op& op);

}  // namespace synapse::tilearray
