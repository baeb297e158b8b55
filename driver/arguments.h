#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "driver/npy.h"
#include "driver/source.h"
#include "driver/tensor.h"

namespace synapse::driver {

struct Input {
  Array array;
  std::string origin;       ///< Names it in messages.
  bool is_literal = false;  ///< A number with no width of its own, which rounds to any float.
};

/// By the argument's position.
using Inputs = std::map<int, Input>;

/// What the compiler is told of an input: its shape, and a scalar's value. Tensors have signs, so
/// an unsigned scalar is widened.
Tensor as_given(const Input& input);

/// A tensor for each parameter: the input, or else seeded random data; zeros for a result.
/// Throws UserError, with the fix, where an input has the wrong shape or does not convert exactly.
std::vector<Tensor> make_tensors(const Source& source, std::uint64_t seed, Inputs inputs = {});

}  // namespace synapse::driver
