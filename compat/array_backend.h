#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compiler/backend/array/generate.h"
#include "compiler/backend/array/iterations.h"
#include "compiler/backend/array/layout.h"
#include "compiler/backend/array/region.h"
#include "compiler/schedule/search/nest_program.h"

namespace synapse::codegen {

// Each of these throws the refusal of its `try_` successor as a UserError.

inline LaunchShape shape_of(const mapper::Mapped& mapped, const isl::set& iterations) {
  return value_or_throw(try_shape_of(mapped, iterations));
}

inline std::vector<Buffer> find_buffers(const Blocks& blocks, const arch::Architecture& arch) {
  return value_or_throw(try_find_buffers(blocks, arch));
}

inline std::vector<Layout> lay_out(const Blocks& blocks, std::span<const Buffer> buffers,
                                   const arch::Architecture& arch) {
  return value_or_throw(try_lay_out(blocks, buffers, arch));
}

inline void emit_region(ImageWriter& writer, const Region& region, const isl::set& context,
                        const Indices& indices) {
  value_or_throw(try_emit_region(writer, region, context, indices));
}

inline Generated generate(std::span<const Step> steps, std::span<const Allocation> allocations,
                          arch::Address address, const arch::Architecture& arch) {
  return value_or_throw(try_generate(steps, allocations, address, arch));
}

using Tiling = compiler::BlockShape;

/// The band of block loops: from an iteration to its block, in the tiling's order.
isl::multi_pw_aff block_band(const tilearray::Program& program, const Tiling& tiling);

/// The region that follows that band.
Region tile(std::shared_ptr<const mapper::Mapped> mapped, const Tiling& tiling);

}  // namespace synapse::codegen
