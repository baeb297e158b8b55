#include "compiler/ir/sums.h"

#include "compiler/ir/access.h"

namespace synapse::ir {

bool reads_own_target(const Statement& statement, int op) {
  const Op& read = statement.ops[op];
  return read.kind == OpKind::Read && same_element(read.access, statement.target);
}

std::optional<RunningSum> find_running_sum(const Statement& statement) {
  RunningSum sum{.addition = statement.value};
  while (statement.ops[sum.addition].kind == OpKind::Select) {
    const std::vector<int>& operands = statement.ops[sum.addition].operands;
    const bool if_true = reads_own_target(statement, operands[2]);
    if (!if_true && !reads_own_target(statement, operands[1])) return std::nullopt;
    sum.chosen_if.push_back({operands[0], if_true});
    sum.addition = operands[if_true ? 1 : 2];
  }
  const Op& addition = statement.ops[sum.addition];
  const int sides = addition.kind == OpKind::Add ? 2 : addition.kind == OpKind::Sub ? 1 : 0;
  for (int side = 0; side < sides; ++side) {
    sum.total = addition.operands[side];
    sum.term = addition.operands[1 - side];
    if (reads_own_target(statement, sum.total)) return sum;
  }
  return std::nullopt;
}

bool sums_floats(const Statement& statement) {
  return is_float(statement.ops[statement.value].type) && find_running_sum(statement);
}

}  // namespace synapse::ir
