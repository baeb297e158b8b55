#pragma once

#include <cstdint>

#include "compiler/tilearray/program.h"

namespace synapse::codegen {

/// The multiply-adds of a TileArray program, without those whose factors are padding.
std::uint64_t useful_macs(const tilearray::Program& program);

}  // namespace synapse::codegen
