#pragma once

#include <set>
#include <string>

#include "compiler/ir/kernel.h"

namespace synapse::ir {

/// How a right evaluation of a kernel may round otherwise than the source. By default it may not.
struct Latitude {
  std::set<std::string> regrouped;  ///< Buffers whose float sums may be added in any order.
  bool contracted = false;          ///< A float product may reach an addition unrounded.
  bool approximated = false;  ///< `exp` and its like may be a few units off in the last place.

  /// Whether the statement is a sum that may be rounded otherwise.
  bool frees_sum(const Kernel& kernel, const Statement& statement) const;
  /// By how many units in the last place the operation's own result may be off.
  int units_off(const Op& op) const;
  /// Whether the statement may give another value from the same operands.
  bool frees(const Kernel& kernel, const Statement& statement) const;
};

}  // namespace synapse::ir
