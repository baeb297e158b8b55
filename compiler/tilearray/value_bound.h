#pragma once

#include <cstdint>
#include <optional>

#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// A number that the operand never exceeds, whatever the data, where it is also never negative.
std::optional<std::int64_t> value_bound(const Program& program, const Operand& operand);

}  // namespace synapse::tilearray
