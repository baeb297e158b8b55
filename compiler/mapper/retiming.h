#pragma once

#include <vector>

#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// The mapping with each node so many steps later, or earlier where that is negative. Only the
/// values of the nodes that move are routed again, and they wait in registers meanwhile.
OrRefusal<Mapped> retime(const Mapped& mapped, const std::vector<int>& delays,
                         const arch::Architecture& arch);

}  // namespace synapse::mapper
