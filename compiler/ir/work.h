#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <vector>

#include "compiler/ir/sums.h"

// The arithmetic that a kernel's source asks for. A multiplication and the addition that it feeds
// are one operation. Subscripts, loop control, and conversions that only change a width are none.
namespace synapse::ir {

struct CountedOp {
  int statement = 0;
  int op = 0;
  bool is_mac = false;       ///< A product that is added or subtracted.
  bool accumulates = false;  ///< An addition to the element that is written.
  /// It counts only in the instances where these hold, as in an `if`, or in a loop whose bounds
  /// come from the data.
  std::set<Outcome> guards;
  /// Its instances, but those in which a product's factor is padding.
  std::uint64_t count = 0;
  bool is_open = false;  ///< It stands in a loop that only the data ends.

  bool depends_on_data() const { return is_open || !guards.empty(); }
};

/// The operations of a bound kernel, each counted as if its guards always held.
std::vector<CountedOp> list_operations(const Kernel& kernel);

/// Evaluates the kernel in place, and counts the guarded operations as the data takes them. Their
/// guards are then cleared. It refuses no subscript.
void count_as_taken(const Kernel& kernel, std::span<const TensorView> buffers,
                    std::span<CountedOp> operations, const std::function<void()>& poll = {});

}  // namespace synapse::ir
