#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/latitude.h"
#include "driver/mismatch.h"
#include "driver/source.h"
#include "driver/tensor.h"

namespace synapse::driver {

/// How a run's outputs stand to the reference's.
struct Findings {
  /// A line for each tensor that no rounding within the latitude explains.
  std::vector<std::string> wrong;
  /// If there is none: a line for each that rounding explains only if its errors pile up.
  std::vector<std::string> unlikely;
  /// Some sum is so long, or so near to overflow, that it would pass with a term missing.
  bool hides_terms = false;
  bool bounded = false;  ///< Some tensor need not equal the reference's bit for bit.
  double max_error = 0;  ///< Infinite where only one of two values is finite.
};

/// The reference's result for one set of inputs.
class Expectation {
 public:
  /// Keeps references to the source and to the inputs, which must not change. Without a latitude,
  /// any float sum may be regrouped, and any multiply-add fused.
  Expectation(const Source& source, std::span<const ir::TensorView> inputs,
              std::function<void()> poll, std::optional<ir::Latitude> latitude = std::nullopt);

  /// Puts a wrong value in each element that the source writes without reading it first, so that a
  /// run which starts from these tensors cannot pass unless it writes them too.
  void spoil_outputs(std::span<const ir::TensorView> tensors);

  Findings compare(std::span<const ir::TensorView> outputs);

  /// A line for each tensor that is wrong, or farther from the reference's than is likely.
  std::vector<std::string> differences(std::span<const ir::TensorView> outputs);

 private:
  std::vector<Mismatch> mismatches(std::size_t tensor, const ir::TensorView& got);
  bool expands_a_function(std::size_t tensor);
  /// Removes those that a variation explains.
  ir::Variation::Notes explain(std::vector<Mismatch>& mismatches, ir::Reach reach);
  std::vector<std::string> lines_for(std::span<const Mismatch> mismatches,
                                     std::span<const ir::TensorView> outputs);
  Findings compare(std::span<const ir::TensorView> outputs, bool tries_worst_case);

  const Source* source_;
  std::span<const ir::TensorView> inputs_;
  std::function<void()> poll_;
  ir::Latitude latitude_;
  std::vector<Tensor> expected_;
  std::set<std::string> unsigned_zeros_;
  std::vector<Tensor> as_imported_;  ///< The interpreter's result, once that is needed.
};

}  // namespace synapse::driver
