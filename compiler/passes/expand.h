#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/passes/function.h"
#include "support/refusal.h"

namespace synapse::compiler {

/// A function whose f32 functions, and i64 arithmetic that needs both words, are spelt with the
/// array's own operations. A statement that then is too large for one program is cut into phases.
/// Statements keep their names, and those that need the host anyway stay as they are.
class Expansion {
 public:
  /// A user's schedule has no place for new statements, so it goes without `may_cut`.
  Expansion(Function source, const arch::Architecture& arch, bool may_cut);

  const Function& source() const { return source_; }
  const Function& function() const { return function_; }

  /// By buffer of the part: a number for the phase that writes it, if it is between two.
  const std::map<int, int>& phases(int part) const { return phases_[part]; }
  /// Whether the statement is a part of one that was cut.
  bool is_phase(int part, const std::string& statement) const;
  /// Why a statement is left as the source has it, if that is for want of room or of a unit.
  std::optional<Refusal> refusal(int part, const std::string& statement) const;

  /// The array has refused these statements. This cuts the largest expansion among them finer, or
  /// in the end takes it back. Returns false where none of them is an expansion.
  bool retreat(int part, const std::set<std::string>& statements, const Refusal& why);

 private:
  /// What becomes of one statement of the source.
  struct Plan {
    int part = 0;
    int position = 0;
    ir::Statement expanded;
    int phases = 1;
    bool is_taken_back = false;
    std::optional<Refusal> first_refusal;
    std::set<std::string> statements;  ///< Its own name, and those of its phases.
  };

  bool can_cut(const Plan& plan) const;
  const Plan* find(int part, const std::string& statement) const;
  void follow_plans();

  Function source_;
  Function function_;
  bool may_cut_;
  std::vector<Plan> plans_;
  std::vector<std::map<int, int>> phases_;  ///< By part.
};

}  // namespace synapse::compiler
