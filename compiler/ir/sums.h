#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/kernel.h"

// Statements that add to the element that they write. The compiler has a matcher of its own, which
// the check must not trust.
namespace synapse::ir {

/// The i1 operation `op` has this value.
struct Outcome {
  int op = 0;
  bool value = true;
  auto operator<=>(const Outcome&) const = default;
};

/// Whether the operation reads the element that the statement writes.
bool reads_own_target(const Statement& statement, int op);

struct RunningSum {
  int addition = 0;  ///< An `Add` or a `Sub`.
  int total = 0;     ///< Its operand that reads the element.
  int term = 0;      ///< Its other operand.
  /// Of the selects between the sum and the element: what they need to choose the sum.
  std::vector<Outcome> chosen_if;
};

std::optional<RunningSum> find_running_sum(const Statement& statement);

/// Whether the statement has a running sum of floats.
bool sums_floats(const Statement& statement);

}  // namespace synapse::ir
