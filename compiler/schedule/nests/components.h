#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compiler/schedule/nests/timeline.h"

namespace synapse::loops {

/// The pairs of instances that lie in one iteration of the first `depth` loops.
isl::map same_iteration(const Piece& from, const Piece& to, int depth);

/// A kernel's dependences, between any pieces of its statements. It keeps a reference.
class PieceDependences {
 public:
  explicit PieceDependences(const ir::Kernel& kernel);

  /// Those within one iteration of the first `depth` loops; nothing where there is none.
  std::optional<isl::map> between(const Piece& from, const Piece& to, int depth) const;

  /// The groups that depend on each other in a cycle, within one iteration of the open loops. They
  /// are in an order that keeps the dependences, and otherwise in the pieces' own.
  std::vector<Timeline> components(const Timeline& timeline) const;

  /// Whether no dependence involves a division.
  bool are_plain() const;

 private:
  const ir::Kernel& kernel_;
  std::map<std::pair<std::string, std::string>, isl::map> pairs_;
  /// By statement that ends a loop: all those in that loop.
  std::map<std::string, std::set<std::string>> ended_;
};

}  // namespace synapse::loops
