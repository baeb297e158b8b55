#pragma once

#include <nlohmann/json_fwd.hpp>

#include "compiler/ir/kernel.h"

namespace synapse::ir {

/// A versioned JSON object that keeps every bit of the kernel's constants.
nlohmann::json kernel_to_json(const Kernel& kernel);

/// The validated kernel. Throws UserError where the object is damaged or of a later version.
Kernel kernel_from_json(const nlohmann::json& json);

}  // namespace synapse::ir
