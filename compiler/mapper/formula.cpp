#include "compiler/mapper/formula.h"

#include <cadical.hpp>

namespace synapse::mapper {

Formula::Formula() : solver_(std::make_unique<CaDiCaL::Solver>()) {
  solver_->set("quiet", 1);
  solver_->set("phase", 0);  // Nearly every variable of a mapping is false.
  require({-kFalse});
}

Formula::~Formula() = default;

void Formula::require(const std::vector<Literal>& any) {
  for (Literal literal : any) solver_->add(literal);
  solver_->add(0);
}

// A sequential counter: `reached[n]` holds where more than n of the literals so far do.
void Formula::at_most(int limit, std::span<const Literal> literals) {
  if (std::ssize(literals) <= limit) return;
  std::vector<Literal> reached(limit, kFalse);
  for (Literal literal : literals) {
    require({-literal, -reached.back()});
    for (int count = limit - 1; count >= 0; --count) {
      const Literal next = variable();
      require({-reached[count], next});
      require({-literal, count > 0 ? -reached[count - 1] : kFalse, next});
      reached[count] = next;
    }
  }
}

void Formula::assume(Literal literal) { solver_->assume(literal); }

Formula::Answer Formula::solve(int conflicts) {
  constexpr int kSatisfiable = 10;
  constexpr int kUnsatisfiable = 20;
  solver_->limit("conflicts", conflicts);
  const int status = solver_->solve();
  if (status == kSatisfiable) return Answer::Satisfiable;
  return status == kUnsatisfiable ? Answer::Unsatisfiable : Answer::Unknown;
}

bool Formula::holds(Literal literal) const { return solver_->val(literal) > 0; }

}  // namespace synapse::mapper
