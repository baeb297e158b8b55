#pragma once

#include <string>

#include "arch/architecture.h"
#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// Each tile's instructions, in Neura's assembly notation.
std::string assembly(const Mapped& mapped, const arch::Architecture& arch);

}  // namespace synapse::mapper
