#pragma once

#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// Whether two affine streams of one tensor are seen to share no element within an iteration of the
/// first `shared` loops. It takes far less time than ISL does, and finds less.
bool never_meet(const Stream& a, const Stream& b, const std::vector<Loop>& loops, int shared);

}  // namespace synapse::tilearray
