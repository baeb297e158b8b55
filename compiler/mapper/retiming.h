#pragma once

#include <vector>

#include "compiler/mapper/mapper.h"

// A mapping at other times, or on another array, with no new search for its tiles.
namespace synapse::mapper {

/// The mapping with each node so many steps later, or earlier where that is negative. Only the
/// values of the nodes that move are routed again, and they wait in registers meanwhile.
OrRefusal<Mapped> retime(const Mapped& mapped, const std::vector<int>& delays,
                         const arch::Architecture& arch);

/// The same machine with only the tiles within `side` of the south-west corner.
arch::Architecture corner_of(const arch::Architecture& arch, int side);

/// A mapping for such a corner, on the whole array. Refuses where that lacks something it uses.
OrRefusal<Mapped> transplant(const Mapped& mapped, const arch::Architecture& corner,
                             const arch::Architecture& whole);

}  // namespace synapse::mapper
