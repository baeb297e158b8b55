#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace CaDiCaL {
class Solver;
}

namespace synapse::mapper {

/// A variable's number, or its negation.
using Literal = int;

/// Clauses, and the SAT solver that holds them.
class Formula {
 public:
  enum class Answer : std::uint8_t { Satisfiable, Unsatisfiable, Unknown };
  static constexpr Literal kFalse = 1;

  Formula();
  ~Formula();

  Literal variable() { return ++variables_; }
  int variables() const { return variables_; }
  void require(const std::vector<Literal>& any);
  void at_most(int limit, std::span<const Literal> literals);

  /// For the next `solve` only.
  void assume(Literal literal);
  /// Gives up after this many conflicts.
  Answer solve(int conflicts);
  /// After a satisfiable answer, and before the next clause.
  bool holds(Literal literal) const;

 private:
  std::unique_ptr<CaDiCaL::Solver> solver_;
  int variables_ = kFalse;
};

}  // namespace synapse::mapper
