#pragma once

#include <string_view>
#include <vector>

#include "compiler/schedule/dependence.h"
#include "compiler/schedule/tree.h"

namespace synapse::poly {

/// A tree that is always legal: it runs each instance once and keeps the source's dependences, its
/// parallel loops carry none, and its tilings hold for every tile size.
class Schedule {
 public:
  explicit Schedule(const ir::Kernel& kernel);
  Schedule(const isl::schedule& order, const isl::union_map& reads, const isl::union_map& writes);

  const TreeNode& tree() const { return tree_; }
  const std::vector<Dependence>& dependences() const { return dependences_; }

  /// Whether the tree keeps the dependences among its own instances.
  bool allows(const TreeNode& part) const;

  /// Throws UserError, which names the `step` and the reason, and then changes nothing.
  void replace(const TreeNode& tree, std::string_view step);
  void replace(const isl::schedule& schedule, std::string_view step);

 private:
  isl::union_set instances_;
  std::vector<Dependence> dependences_;
  TreeNode tree_;
};

/// How many of a nest's outermost loops, with only tilings and marks between them, carry no
/// dependence.
int leading_parallel_loops(const TreeNode& nest, const std::vector<Dependence>& dependences);

}  // namespace synapse::poly
