#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/regress/lockstep.h"
#include "driver/regress/suite/suite.h"
#include "driver/tensor.h"

namespace synapse::driver {
struct Compiled;
}

namespace synapse::regress {

struct GeneratedCase {
  std::string name;  ///< The kind, and what was drawn, as in `gemm 5x9x3 f32 ws`.
  Case test;
  /// Judges the model's run by what it should have done. Returns what is wrong.
  std::function<std::optional<std::string>(const Comparison&)> check_model;
};

/// A compiled kernel, checked against its reference; or nothing if it needs the host.
std::optional<GeneratedCase> kernel_case(std::string name, driver::Compiled kernel,
                                         std::vector<driver::Tensor> inputs);

/// Case `number` of a seed. Where the architecture cannot run the kind that is drawn, such as a
/// kernel that needs a unit which it lacks, the case is a random image.
GeneratedCase generate_case(const Suite& suite, const arch::Architecture& arch, std::uint64_t seed,
                            std::int64_t number);

}  // namespace synapse::regress
