#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/source.h"

namespace synapse::driver {

/// Compares the reference of a kernel in C, before any narrowing, with the same file compiled for
/// this machine. Gives a line for each fault, and none for a source of another kind.
std::vector<std::string> native_faults(const Source& source, std::span<const ir::TensorView> inputs,
                                       const std::function<void()>& poll);

}  // namespace synapse::driver
