#pragma once

#include <optional>
#include <string>

#include "compiler/passes/function.h"
#include "compiler/passes/privatising.h"

namespace synapse::compiler {

/// A function that leaves the same bits in its arguments and results as another. The host runs the
/// source's own statements, so it is of use only if all of it runs on the array.
struct Form {
  std::string name;  ///< For `--explain`.
  Function function;
  Tenants tenants;
};

/// Each is missing where its step changes nothing.
struct Forms {
  /// With constants folded, and with contractions freed of zero points and of arithmetic on their
  /// factors.
  std::optional<Form> tidied;
  /// The same, after elementwise producers have moved into their readers.
  std::optional<Form> inlined;
  /// The same as the first, with private copies of small buffers, and in other loops.
  std::optional<Form> reordered;
  double cycles_in_own_loops = 0;  ///< A rough guess, where there is a reordered form; or 0.
  bool has_folded = false;  ///< The tidied form has work done on constants, which always pays.
  /// A dataflow can also subtract by itself, at the price of a row of tiles.
  bool tidying_may_lose = false;
};

Forms other_forms(const Function& function, bool may_inline, bool may_reorder);

/// With which no name of a buffer or a statement starts.
std::string unused_prefix(const Function& function, const ir::Kernel& kernel, std::string prefix);

}  // namespace synapse::compiler
