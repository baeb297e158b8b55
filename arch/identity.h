#pragma once

#include <cstdint>
#include <string>

#include "arch/architecture.h"

namespace synapse::arch {

/// All that an image depends on: it runs on any architecture with the same text.
std::string hardware_facts(const Architecture& arch);

/// Their checksum, which the register `hardware` holds.
std::uint32_t hardware_id(const Architecture& arch);

}  // namespace synapse::arch
