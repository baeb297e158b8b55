#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/mapper/mapper.h"

namespace synapse::compiler {

/// Ordinary code with no unbound parameter, or a TileArray program, which need not be mapped yet.
using Part = std::variant<ir::Kernel, mapper::Mapped>;

/// What a front end hands to the compiler. The parts run in order, and name the buffers.
struct Function {
  std::vector<ir::Buffer> buffers;
  std::vector<Part> parts;
};

std::string to_string(const Function& function);

}  // namespace synapse::compiler
