#pragma once

#include <string>

#include "driver/pipeline.h"

namespace synapse::driver {

/// The kernel as a C header that defines NAME_kernel and NAME_memory. Throws UserError where a part
/// of it would run on the host.
std::string to_header(const Compiled& compiled, const std::string& name);

}  // namespace synapse::driver
