#include "compiler/passes/expand.h"

#include <algorithm>

#include "compiler/passes/expansion/rules.h"
#include "compiler/schedule/nests/host_reasons.h"

namespace synapse::compiler {
namespace {

/// Applies the expansion once to each statement that needs the host. Storing a pair of words may
/// leave the readers of its buffer in such need, so it looks again.
void expand_where_needed(ir::Kernel& kernel, ir::Statement (*expand)(const ir::Statement&)) {
  std::vector<bool> is_settled;
  for (const ir::Statement& statement : kernel.statements)
    is_settled.push_back(std::ranges::count(statement.ops, ir::Type::F64, &ir::Op::type) > 0);
  for (bool changed = true; changed;) {
    changed = false;
    const std::vector<std::string> reasons = loops::host_reasons(kernel);
    for (std::size_t at = 0; at < reasons.size(); ++at) {
      if (reasons[at].empty() || is_settled[at]) continue;
      kernel.statements[at] = expand(kernel.statements[at]);
      is_settled[at] = changed = true;
    }
  }
}

}  // namespace

Function expand_operations(Function function) {
  for (Part& part : function.parts) {
    auto* kernel = std::get_if<ir::Kernel>(&part);
    if (kernel == nullptr) continue;
    expand_where_needed(*kernel, expansion::expand_functions);
    expand_where_needed(*kernel, expansion::expand_wide_integers);
  }
  return function;
}

}  // namespace synapse::compiler
