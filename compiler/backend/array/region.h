#pragma once

#include "compiler/backend/array/formula.h"
#include "compiler/backend/array/image_writer.h"
#include "compiler/backend/array/plan.h"

namespace synapse::codegen {

/// Emits a region's block loops, transfers and launches. `indices` are those of the enclosing
/// `Repeat` loops, and lie in `context`. Refuses what the hardware cannot run.
OrRefusal<void> try_emit_region(ImageWriter& writer, const Region& region, const isl::set& context,
                                const Indices& indices);

}  // namespace synapse::codegen
