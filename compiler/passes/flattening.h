#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/passes/function.h"

namespace synapse::compiler {

/// A function in which each loop that data ends is one open loop with as many of the loops around
/// it as will fit. A short inner loop then costs its iterations, and no launch.
class Flattening {
 public:
  /// It keeps a reference to the architecture.
  Flattening(Function source, const arch::Architecture& arch);

  const Function& function() const { return function_; }
  std::set<std::string> statements() const;  ///< Those that it has made.
  /// The array has refused these statements. If some are of a flattened nest, it gets shorter
  /// iterations, and the next time its outermost loop is given back to the sequencer. Returns
  /// whether that was so.
  bool retreat(const std::set<std::string>& statements);

 private:
  void flatten();

  Function source_;
  Function function_;
  const arch::Architecture* arch_;
  std::multiset<int> refused_;  ///< Loops, by their number in the source, once for each refusal.
  std::map<std::string, int> loops_;  ///< By new statement: the loop that it comes from.
};

}  // namespace synapse::compiler
