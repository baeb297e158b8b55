#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "compiler/ir/kernel.h"

namespace synapse::compiler {

using LoopSet = std::vector<bool>;
using LoopTest = std::function<bool(int)>;

/// The loops of a statement, for passes that split work off it.
class LoopBox {
 public:
  explicit LoopBox(const isl::set& domain) : domain_(domain) {}

  int rank() const { return static_cast<int>(domain_.tuple_dim()); }
  /// Whether no loop's bounds depend on another. The other methods need that.
  bool is_whole() const;
  /// The product of some loops' extents.
  std::int64_t volume(const LoopTest& counts) const;
  /// The instances in which some loops are at their start, or at their end.
  isl::set fixed(const LoopTest& is_fixed, bool at_end = false) const;
  /// Those that the element moves with; nothing unless its subscripts are plainly affine.
  std::optional<LoopSet> loops_of(const ir::Access& access) const;

 private:
  std::int64_t first(int loop) const { return domain_.dim_min_val(loop).num_si(); }
  std::int64_t last(int loop) const { return domain_.dim_max_val(loop).num_si(); }

  isl::set domain_;
};

/// The pairs of an instance of `early` and one of `late` that runs after it.
isl::union_map precedes(const ir::Kernel& kernel, const isl::set& early, const isl::set& late);

/// Whether the statement's instances run in the order of their indices, and nothing writes one of
/// the `inputs` between the first and the last.
bool reads_undisturbed(const ir::Kernel& kernel, const ir::Statement& statement,
                       const std::vector<ir::Access>& inputs);

}  // namespace synapse::compiler
