#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "arch/architecture.h"

// The parts of the RTL that depend on the architecture.
namespace synapse::rtl {

/// The package's sizes, codes and records.
std::string package_declarations(const arch::Architecture& arch);

/// The tiles and links of the top level.
std::string array_instances(const arch::Architecture& arch);

/// Bit n is set where opcode n's operation passes the test.
std::uint64_t opcode_set(const std::function<bool(const arch::Operation&)>& has);

}  // namespace synapse::rtl
