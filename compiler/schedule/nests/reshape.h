#pragma once

#include <optional>

#include "compiler/schedule/nests/nest.h"

// Other loops for the same statements.
namespace synapse::loops {

/// Whether an extent changes within a launch.
bool is_triangular(const Nest& nest);

/// The nest in the box around its triangle, where any loop may be unrolled or cut into blocks.
/// A loop that starts on the diagonal counts from the box's edge, as its subscripts do.
Nest in_box(const Nest& nest);

/// The nest with this loop inside all others. It must not be triangular.
Nest with_innermost(const Nest& nest, int loop);

}  // namespace synapse::loops
