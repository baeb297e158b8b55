#pragma once

#include "compiler/mapper/mapper.h"

namespace synapse::mappings {

/// Rows whose loads are one step apart find their words in different banks, with no padding. A slow
/// sum spreads the rows further, so this issues each load of a stationary dataflow's streamed
/// operand up to `rows` steps early, and lets its word wait. Where the registers do not allow
/// that, it returns the mapping as it is.
mapper::Mapped stagger_loads(mapper::Mapped mapped, int rows, const arch::Architecture& arch);

}  // namespace synapse::mappings
