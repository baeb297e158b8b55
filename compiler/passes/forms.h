#pragma once

#include <optional>
#include <string>

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// Other forms of a function, which leave the same bits in its arguments and results. The host
/// runs the source's own statements, so a form is of use only if all of it runs on the array.
struct Forms {
  /// With constants folded, and with contractions freed of zero points and of arithmetic on their
  /// factors. Nothing where that changes nothing.
  std::optional<Function> tidied;
  /// The same, after elementwise producers have moved into their readers, if any could.
  std::optional<Function> inlined;
};

Forms other_forms(const Function& function, bool may_inline);

/// With which no name of a buffer or a statement starts.
std::string unused_prefix(const Function& function, const ir::Kernel& kernel, std::string prefix);

}  // namespace synapse::compiler
