#pragma once

#include <span>

#include "compiler/ir/type.h"
#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// The reference for TileArray programs: runs one in place, iteration by iteration and node by
/// node. `tensors` follow `Program::tensors`. Throws UserError where they differ from those, or
/// where a store writes outside its tensor, or writes what an index fetched from outside one.
void interpret(const Program& program, std::span<const ir::TensorView> tensors);

}  // namespace synapse::tilearray
