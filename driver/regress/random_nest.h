#pragma once

#include <cstdint>

#include "compiler/ir/kernel.h"

namespace synapse::driver {

/// A small kernel that is the same for a seed on every platform, is valid for any data, and fits
/// the default array. It mixes imperfect, triangular and strided loops, conditions, reductions,
/// recurrences, narrow types, padding, and subscripts that divide or depend on data.
ir::Kernel random_nest(std::uint64_t seed);

}  // namespace synapse::driver
