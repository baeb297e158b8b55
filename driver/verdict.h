#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "driver/check.h"
#include "driver/report.h"

namespace synapse::driver {

/// Runs the program again, in place over other tensors. Returns why it did not finish, if so.
using Rerun = std::function<std::optional<std::string>(std::span<const ir::TensorView>)>;

/// The check of one run.
class RunCheck {
 public:
  /// Evaluates the reference, which refuses data that indexes outside a buffer. Keeps references to
  /// the source and to the inputs, which must not change.
  RunCheck(const Source& source, std::span<const ir::TensorView> inputs,
           const ir::Latitude& latitude, const std::function<void()>& poll);

  /// Prepares copies of the inputs for the run to start from.
  void spoil_outputs(std::span<const ir::TensorView> tensors) {
    expectation_.spoil_outputs(tensors);
  }

  /// A line for each fault. Where rounding on this data could hide a fault or look like one, the
  /// program must also be right on made-up data, whose sums show every term.
  std::vector<std::string> faults(std::span<const ir::TensorView> outputs, const Rerun& rerun);

  /// Adds the faults of a native run, and fills in the verdict and how the outputs were compared.
  void conclude(Report& report) const;

 private:
  std::vector<std::string> faults_on_made_up_data(const Rerun& rerun) const;

  const Source* source_;
  std::span<const ir::TensorView> inputs_;
  ir::Latitude latitude_;
  std::function<void()> poll_;
  Expectation expectation_;
  bool bounded_ = false;
  std::optional<double> max_error_;  ///< Once there have been outputs.
};

}  // namespace synapse::driver
