#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "support/error.h"
#include "support/refusal.h"

// The scalar values of a function. Loop counters are ISL parameters, one for each depth, so that
// sets and functions from different loops combine with no change of space.
namespace synapse::frontend {

/// A UserError that still lacks its file and line.
class InputError : public UserError {
  using UserError::UserError;
};

/// For a caller that has nothing else to try.
template <typename Value>
Value required(OrRefusal<Value> result) {
  if (!result) throw InputError("{}", result.error().reason);
  if constexpr (!std::is_void_v<Value>) return *std::move(result);
}

/// Walks over a chain of dependent operations recurse, and a longer one could overflow the stack.
inline constexpr int kMaxChain = 4096;

enum class Scalar : int {};

struct Element {
  int buffer = 0;
  std::vector<Scalar> subscripts;
};

struct Expression {
  ir::OpKind kind = ir::OpKind::Constant;
  ir::Type type = ir::Type::I32;
  std::vector<Scalar> operands;
  std::int64_t integer = 0;
  double real = 0;
  Element element;                     ///< Of a `Read`.
  std::optional<isl::pw_aff> affine;   ///< Its value, where the counters decide it.
  std::optional<isl::set> holds;       ///< The same for an i1.
  int height = 0;                      ///< The longest chain of operations that it ends.
  bool is_strict = false;              ///< As in `ir::Op`.
  std::optional<isl::pw_aff> residue;  ///< Its value but for wrapping, where it has no `affine`.
  std::optional<isl::set> may_hold;    ///< An i1 with no `holds` is false outside this.

  const std::optional<isl::pw_aff>& unwrapped() const { return affine ? affine : residue; }
};

/// `i`, `j`, `k` and so on.
std::string counter_name(std::size_t depth);

/// The least and the greatest value on a domain that is not empty.
std::pair<isl::val, isl::val> value_range(const isl::pw_aff& function, const isl::set& domain);

class Graph {
 public:
  Graph();

  Expression& operator[](Scalar value) { return expressions_[static_cast<int>(value)]; }
  const Expression& operator[](Scalar value) const { return expressions_[static_cast<int>(value)]; }
  const std::deque<Expression>& expressions() const { return expressions_; }

  Scalar add(Expression expression);
  Scalar integer(std::int64_t value, ir::Type type = ir::Type::I32);
  Scalar real(double value, ir::Type type);
  Scalar counter(std::size_t depth);
  /// The function of the counters, wrapped to the type.
  Scalar index(const isl::pw_aff& function, ir::Type type);
  /// Forgets the expressions from this one on.
  void truncate(std::size_t count);
  Scalar apply(ir::OpKind kind, ir::Type type, std::vector<Scalar> operands);
  /// The type is that of the operands, or i1 for a comparison.
  Scalar apply(ir::OpKind kind, Scalar a, Scalar b);
  Scalar select(Scalar condition, Scalar if_true, Scalar if_false);
  Scalar negate(Scalar condition);
  Scalar cast(Scalar value, ir::Type type, ir::OpKind kind = ir::OpKind::Cast);
  Scalar floor_divide(Scalar a, Scalar b);
  Scalar ceil_divide(Scalar a, Scalar b);
  Scalar modulo(Scalar a, Scalar b);

  std::optional<std::int64_t> constant(Scalar value) const;
  /// Of an i1 that is the same throughout `domain`.
  std::optional<bool> truth(Scalar condition) const;

  /// The counter values outside which an i1 is false.
  isl::set possible(Scalar condition) const;

  /// The counter values for which new expressions are evaluated.
  isl::set domain;
  /// While this is set, nothing is taken to wrap. What follows from that is only a guess.
  bool trusts = false;

 private:
  std::optional<Scalar> as_f32(Scalar value);
  std::optional<Scalar> in_f32(ir::OpKind kind, const std::vector<Scalar>& operands);
  bool is_natural(Scalar value) const;
  std::optional<isl::pw_aff> wrapped(const isl::pw_aff& function, ir::Type type,
                                     bool is_signed) const;
  std::optional<isl::pw_aff> unsigned_form(Scalar value) const;
  std::optional<isl::pw_aff> ring_form(const Expression& expression) const;
  std::optional<isl::set> logic_set(const Expression& expression) const;
  std::optional<isl::pw_aff> affine_form(const Expression& expression) const;
  std::optional<isl::pw_aff> scaled_form(ir::OpKind kind, Scalar a, std::int64_t b) const;
  std::optional<isl::set> truth_set(const Expression& expression) const;

  std::deque<Expression> expressions_;
};

}  // namespace synapse::frontend
