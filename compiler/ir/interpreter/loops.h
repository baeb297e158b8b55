#pragma once

#include <isl/ast_type.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "compiler/ir/kernel.h"

// The loops of a kernel's source order, in a form that is quick to walk.
namespace synapse::ir::interpreter {

/// The value of each enclosing loop's counter.
using Counters = std::vector<std::int64_t>;

/// A function of the counters: linear if it has no operands, or else one of ISL's operations.
struct Expr {
  std::int64_t constant = 0;
  std::vector<std::pair<int, std::int64_t>> terms;  ///< Counter and factor.
  isl_ast_expr_op_type operation = isl_ast_expr_op_error;
  std::vector<Expr> operands;

  std::int64_t at(const Counters& counters) const;
  /// The change for each step of one counter, if that is the same everywhere.
  std::optional<std::int64_t> slope(int counter) const;
};

/// A place in the loops where a statement runs, with its affine functions over the counters.
struct Site {
  const Statement* statement = nullptr;
  std::vector<std::vector<Expr>> ops;  ///< A read's subscripts, or an index's one function.
  std::vector<Expr> target;
};

struct ControlNode {
  enum class Kind : std::uint8_t { Block, Loop, Branch, Call };

  Kind kind = Kind::Block;
  std::vector<ControlNode> children;  ///< A branch has one or two, and a loop one.
  Expr first;                         ///< A loop's first value, or a branch's condition.
  Expr end;                           ///< The loop runs while its counter is below this.
  std::int64_t step = 1;
  int counter = 0;
  int site = 0;
};

struct Loops {
  ControlNode root;
  std::vector<Site> sites;
  int counters = 0;
};

Loops source_loops(const Kernel& kernel, const isl::union_set& instances);

}  // namespace synapse::ir::interpreter
