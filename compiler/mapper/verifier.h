#pragma once

#include <optional>
#include <string>

#include "arch/architecture.h"
#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// The first rule of the hardware that a mapping breaks, if any. The program must pass
/// `tilearray::check`; the mapping may be anything. This shares no code with the searches.
std::optional<std::string> find_violation(const Mapped& mapped, const arch::Architecture& arch);

}  // namespace synapse::mapper
