#pragma once

#include "compiler/backend/source/statement.h"
#include "compiler/schedule/blocking.h"

namespace synapse::render {

/// Writes a nest in blocks: on the CPU one for each thread at a time, and on a GPU one for each
/// work-group. Reads that a block reuses are copied to local memory in chunks, and its
/// accumulators stay there, or in registers, from one chunk to the next.
void print_blocks(Printer& printer, const poly::BlockableNest& nest, const poly::Tiling& tiling);

}  // namespace synapse::render
