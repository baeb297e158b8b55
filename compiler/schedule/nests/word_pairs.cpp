#include "compiler/schedule/nests/word_pairs.h"

namespace synapse::loops {
namespace {

bool shifts_by_a_word(const ir::Statement& statement, const ir::Op& op, ir::OpKind shift) {
  if (op.kind != shift || op.type != ir::Type::I64) return false;
  const ir::Op& count = statement.ops[op.operands[1]];
  return count.kind == ir::OpKind::Constant && count.integer == 32;
}

}  // namespace

std::optional<int> read_of_high_word(const ir::Statement& statement, const ir::Op& op) {
  const bool matches = shifts_by_a_word(statement, op, ir::OpKind::Ashr) &&
                       statement.ops[op.operands[0]].kind == ir::OpKind::Read;
  return matches ? std::optional(op.operands[0]) : std::nullopt;
}

bool raises_word(const ir::Statement& statement, const ir::Op& op) {
  return shifts_by_a_word(statement, op, ir::OpKind::Shl);
}

std::optional<WordPair> joined_words(const ir::Statement& statement, const ir::Op& op) {
  if (op.kind != ir::OpKind::Or) return std::nullopt;
  const ir::Op& high = statement.ops[op.operands[0]];
  const ir::Op& low = statement.ops[op.operands[1]];
  if (!raises_word(statement, high) || low.kind != ir::OpKind::UnsignedCast ||
      statement.ops[low.operands[0]].type != ir::Type::I32) {
    return std::nullopt;
  }
  return WordPair{low.operands[0], high.operands[0]};
}

}  // namespace synapse::loops
