#pragma once

#include "compiler/backend/array/image_writer.h"
#include "compiler/backend/array/plan.h"

namespace synapse::codegen {

/// Emits the gather or the scatter of a region that `is_listed`. Its data passes through the
/// scratchpad, and the array stays idle.
OrRefusal<void> try_emit_listed(ImageWriter& writer, const Launch& launch, const isl::set& context,
                                const Indices& indices);

}  // namespace synapse::codegen
