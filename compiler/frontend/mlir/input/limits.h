#pragma once

#include <cstdint>
#include <map>

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

/// For each argument that subscripts or loop bounds are computed from: a number such that elements
/// from 0 to below it should keep those in range. It only guides made-up data.
std::map<int, std::int64_t> index_limits(const Body& body);

/// The arguments that hold both the start and the end of a loop's range.
std::set<int> ascending_arguments(const Body& body);

}  // namespace synapse::frontend
