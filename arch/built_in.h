#pragma once

#include <map>
#include <string>

#include "arch/description.h"

namespace synapse::arch {

/// What `--arch` and `extends` can name.
const std::map<std::string, Description>& built_in_descriptions();

}  // namespace synapse::arch
