#pragma once

#include <functional>
#include <span>

#include "driver/pipeline.h"

namespace synapse::driver {

/// Fills the report's counts of multiply-adds and of operations, and the bound that they set.
/// `inputs` are the tensors before the run. If there are none, operations under a condition on
/// data are counted apart.
void count_work(const Compiled& compiled, std::span<const ir::TensorView> inputs,
                const std::function<void()>& poll, Report& report);

/// Likewise for a source that runs as rendered code, with no array.
void count_rendered_work(const Source& source, std::span<const ir::TensorView> inputs,
                         const std::function<void()>& poll, Report& report);

}  // namespace synapse::driver
