#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

// The reference evaluates a kernel in its source's order. It shares no code with scheduling,
// mapping, the renderer or the engines.
namespace synapse::ir {

struct ReferenceOptions {
  std::optional<std::vector<std::string>> statements;  ///< Only these run; by default all do.
  std::function<void()> poll;  ///< Called many times a second; it may throw to stop the run.
};

/// Evaluates a bound kernel in place. `buffers` has a view for each of the kernel's first buffers,
/// at least its arguments and results; the others start as zeros, or as a constant's contents.
/// Throws UserError where a write, or an indirect read whose value is used, leaves its buffer.
void evaluate(const Kernel& kernel, std::span<const TensorView> buffers,
              const ReferenceOptions& options = {});

/// For each view, and each of its elements, how far a correct result may lie from the reference's
/// when sums are reordered or multiply-adds fused. Empty if unwritten, or the kernel has no float.
using ErrorBounds = std::vector<std::vector<double>>;

/// `evaluate`, with a worst-case running error analysis that makes it a few times slower. Over a
/// long sum or a recurrence the bounds outgrow the values, so a run's check uses `Variation`.
ErrorBounds evaluate_with_bounds(const Kernel& kernel, std::span<const TensorView> buffers,
                                 const ReferenceOptions& options = {});

}  // namespace synapse::ir
