#pragma once

#include <mlir/Dialect/SCF/IR/SCF.h>

#include <optional>
#include <vector>

#include "compiler/frontend/mlir/input/scope.h"

namespace synapse::frontend {

/// How an `scf.while` counts, if nothing wraps around. Whoever uses it must check that.
struct Induction {
  /// By carried value: what each iteration adds to it, where that is a constant.
  std::vector<std::optional<std::int64_t>> steps;
  std::optional<std::size_t> counter;  ///< One that counts up by 1, and that the test uses.
  std::optional<isl::pw_aff> trips;    ///< The test holds at most so many times.
  bool is_exact = false;               ///< It holds just that often.
  bool tests_data = false;             ///< No constants could tell its outcome.
};

/// It leaves the body as it is, and the loop's own values undefined.
Induction find_induction(Scope& scope, mlir::scf::WhileOp loop);

/// Whether the value comes from more than constants, counters and temporaries.
bool needs_data(const Body& body, Scalar value);

}  // namespace synapse::frontend
