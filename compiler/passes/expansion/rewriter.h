#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "compiler/passes/expansion/long.h"

namespace synapse::compiler::expansion {

/// Builds a statement anew from another, one operation after the other.
class Rewriter {
 public:
  using Value = std::variant<Term, Long>;
  /// The value of an old operation, or nothing to keep the operation as it is.
  using Rule = std::function<std::optional<Value>(Rewriter&, const ir::Op&)>;

  static ir::Statement rewrite(const ir::Statement& old, const Rule& rule);

  const ir::Statement& old() const { return old_; }
  /// What has become of an operand of an old operation. The word of a pair is its low one.
  const Value& operand(const ir::Op& op, int at) const { return values_[op.operands[at]]; }
  Term word(const ir::Op& op, int at) const { return word_of(op.operands[at]); }

  Term add(ir::OpKind kind, ir::Type type, const std::vector<Term>& operands);
  /// Appends an old operation, on the words that its operands have become.
  Term copy(ir::Op op);

 private:
  explicit Rewriter(const ir::Statement& old);

  Term word_of(int old_op) const;
  void renumber(ir::Access& access);
  Term stored(const Value& value);

  const ir::Statement& old_;
  ir::Statement new_;
  std::vector<Value> values_;  ///< By old operation.
};

}  // namespace synapse::compiler::expansion
