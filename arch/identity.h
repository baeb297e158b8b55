#pragma once

#include <cstdint>
#include <string>

#include "arch/architecture.h"

namespace synapse::arch {

/// All that an image depends on: it runs on any architecture with the same text.
std::string hardware_facts(const Architecture& arch);

/// Their checksum, which the register `hardware` holds.
std::uint32_t hardware_id(const Architecture& arch);

/// A file or a built-in name describes more hardware than it did when an image or an RTL folder was
/// stored without packing. Where that is all the difference, this gives the stored hardware with
/// the main memory that was asked for. Otherwise it gives `asked`.
Description as_stored(const Description& asked, const Description& stored);

}  // namespace synapse::arch
