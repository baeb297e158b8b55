#pragma once

#include <span>
#include <string>

#include "driver/pipeline.h"

// A source as code for the CPU or a GPU. Both functions throw UserError for a TileArray program.
namespace synapse::driver {

/// `language` is `c`, `cuda` or `metal`.
std::string render_source(const Source& source, const std::string& language);

/// As `run`, for the engines `cpu` and `cuda`.
Report run_rendered(const Source& source, std::span<const ir::TensorView> tensors,
                    const RunSettings& settings);

}  // namespace synapse::driver
