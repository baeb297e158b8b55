#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/systemc/batch/batch_path.h"
#include "sim/systemc/batch/mirror.h"
#include "sim/systemc/batch/product_form.h"

namespace synapse::sim::model {

struct ProductPlan {
  ProductForm form;
  std::array<Excerpt, 3> excerpts;    ///< Of the two factors, and of the result.
  std::vector<std::uint32_t> packed;  ///< One period of a left factor that has gaps.
  /// A launch did not fit when it was partly done. Others of the program would waste that work too.
  bool has_failed = false;
};

/// Multiplies each period's matrices where they lie. Returns false, and leaves the scratchpad as it
/// was, unless the launch's streams are evenly spaced and the result has neighbouring words.
bool run_products(ProductPlan& plan, const Launch& launch, const LaunchAccesses& accesses,
                  const BatchSurroundings& around);

}  // namespace synapse::sim::model
