#pragma once

#include <string>
#include <string_view>

#include "driver/pipeline.h"

// The `.syn` file. docs/command-line.md gives its layout.
namespace synapse::driver {

/// Throws UserError where the source has no text.
std::string to_container(const Compiled& compiled);

/// Throws UserError, naming `origin`, where the file is truncated, damaged or of another version.
Compiled parse_container(std::string_view file, const std::string& origin);

/// Whether an image for one runs on the other. Main memory's timing and the name may differ.
bool same_hardware(const arch::Architecture& a, const arch::Architecture& b);

}  // namespace synapse::driver
