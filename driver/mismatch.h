#pragma once

#include <cstddef>
#include <cstdint>

#include "compiler/ir/variation.h"

namespace synapse::driver {

/// An element that differs from the reference's, and what the variations have made of it so far.
class Mismatch {
 public:
  Mismatch(std::size_t tensor, std::int64_t offset, long double got, long double wanted);

  std::size_t tensor() const { return tensor_; }
  std::int64_t offset() const { return offset_; }
  /// The distance from the reference's value; infinite unless both are finite.
  double error() const { return error_; }

  /// Takes the element's value in one more variation.
  void add(long double varied);
  /// Whether a right run could have given the value.
  bool is_explained(const ir::Variation::Notes& notes, ir::Reach reach) const;

 private:
  std::size_t tensor_;
  std::int64_t offset_;
  long double got_;
  long double center_;  ///< The first finite value, which is the reference's if that is one.
  double error_;
  double deviation_ = 0;    ///< The farthest that another lies from it.
  bool met_got_ = false;    ///< A variation gave the very value.
  bool met_other_ = false;  ///< One of them, or the reference, is not finite.
};

}  // namespace synapse::driver
