#pragma once

#include <optional>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/schedule/nests/nest.h"

// Statements that add to the element that they write, which the accumulating store can do.
namespace synapse::loops {

/// An operation that is added to the element, or subtracted from it.
struct Addend {
  int op = 0;
  bool negated = false;
};

struct Accumulation {
  std::vector<Addend> addends;  ///< Only one for floats, whose sums are never regrouped.
  /// From a select between the sum and the element: the sum is chosen where this i1 is `chosen_if`.
  std::optional<int> choice;
  bool chosen_if = true;
};

std::optional<Accumulation> find_accumulation(const ir::Statement& statement);

/// The reads that the statement's write needs, when it is done as that accumulation or as written.
std::vector<ir::Access> needed_reads(const ir::Statement& statement,
                                     const std::optional<Accumulation>& accumulation);

/// Removes each nest that only zeroes the elements that a later nest accumulates into, and marks
/// that one `starts_at_zero`.
void absorb_zero_fills(const ir::Kernel& kernel, std::vector<Item>& items);

}  // namespace synapse::loops
