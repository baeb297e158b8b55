#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/frontend/tensor/lower.h"
#include "compiler/schedule/schedule.h"

namespace synapse::tensor {

/// What the array's compiler takes.
struct ArrayKernel {
  ir::Kernel kernel;
  std::optional<isl::schedule> schedule;       ///< Unless the loops are still the source's.
  std::map<std::string, std::int64_t> blocks;  ///< Scratchpad blocks, by loop.
  /// What `compute_at` has made of the kernel, in the order of its schedule.
  std::optional<ir::Kernel> fused;
};

/// A kernel, and what its user has done to it.
class ScheduledKernel {
 public:
  explicit ScheduledKernel(TensorKernel lowered);

  /// The source, or what fusion has made of it.
  const ir::Kernel& kernel() const { return kernel_; }
  poly::Schedule& schedule() { return schedule_; }

  /// The buffer of the tensor, or of the one stored tensor that it is made of.
  std::string buffer_of(const Tensor& tensor) const;

  /// First tiles the outer loops of each reader by `tile`, if that has sizes. `depth` is by default
  /// their number, or else 1. The readers lose any blocking. A refusal changes nothing.
  void compute_at(const std::string& buffer, std::optional<int> depth,
                  const std::vector<std::int64_t>& tile);

  /// The value of each size, from the arguments' shapes and from `given`. Throws UserError where
  /// those disagree, a name is unknown or has no value, or a tensor would have a negative size.
  ir::Bindings infer_sizes(const std::vector<ir::Shape>& arguments, ir::Bindings given) const;

  /// The source with its sizes bound, and the schedule for the array to follow.
  ArrayKernel for_array(const ir::Bindings& sizes) const;

 private:
  TensorKernel source_;
  ir::Kernel kernel_;
  poly::Schedule schedule_;
  bool fused_ = false;
};

}  // namespace synapse::tensor
