#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "driver/source.h"
#include "driver/tensor.h"

namespace synapse::driver {

/// The reference's result for one set of inputs.
class Expectation {
 public:
  /// Keeps references to the source and to the inputs, which must not change.
  Expectation(const Source& source, std::span<const ir::TensorView> inputs,
              std::function<void()> poll);

  /// A line for each tensor that is wrong. Integers must be equal. A float may lie within the
  /// reference's error bound, as a mapping may reorder a sum.
  std::vector<std::string> differences(std::span<const ir::TensorView> outputs);

 private:
  double bound(std::size_t tensor, std::int64_t offset);

  const Source* source_;
  std::span<const ir::TensorView> inputs_;
  std::function<void()> poll_;
  std::vector<Tensor> expected_;
  std::vector<std::vector<double>> bounds_;  ///< Worked out when a float first differs.
};

}  // namespace synapse::driver
