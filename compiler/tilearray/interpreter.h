#pragma once

#include <functional>
#include <span>

#include "compiler/ir/type.h"
#include "compiler/tilearray/program.h"

namespace synapse::tilearray {

/// The reference for TileArray programs: runs one in place, iteration by iteration and node by
/// node. `tensors` follow `Program::tensors`. Throws UserError where they differ from those, or
/// where a store writes outside its tensor, or writes what an index fetched from outside one.
/// `poll`, if there is one, is called now and then, and may throw.
void interpret(const Program& program, std::span<const ir::TensorView> tensors,
               const std::function<void()>& poll = {});

}  // namespace synapse::tilearray
