#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/mapper/mapper.h"

namespace synapse::compiler {

/// A program's loop counts a loop of its nest in steps of `factor`, which the array does at once.
struct LoopOrigin {
  int loop = 0;  ///< Past the nest's loops, it is one of a single iteration that was added.
  std::int64_t factor = 1;
  /// Of those, so many are the parts of a word, which lie `distance` apart if that is not 0.
  std::int64_t parts = 1;
  std::int64_t distance = 0;
};

/// A mapped program, and the freedom that there is in cutting it into blocks.
struct NestProgram {
  std::shared_ptr<const mapper::Mapped> mapped;
  std::vector<LoopOrigin> origins;  ///< By loop of the program.
  std::vector<bool> splittable;
  bool permutable = false;
  int shared = 0;
  std::string dataflow;                  ///< Empty for a general loop.
  std::string source;                    ///< As in `KernelSummary`.
  std::optional<std::string> regrouped;  ///< The buffer whose float sums it may regroup.
  /// Where one block holds all of this loop, it regroups none after all.
  std::optional<int> sum_loop;
  /// Where guards leave many iterations with no effect: the others. A launch covers only the box
  /// around its block's share of them.
  std::optional<isl::set> support;

  const tilearray::Program& program() const { return mapped->program; }
};

/// How a program's loops are cut into scratchpad blocks.
struct BlockShape {
  int shared = 0;                   ///< Leading loops that the sequencer runs.
  std::vector<std::int64_t> sizes;  ///< By loop, in the program's iterations.
  std::vector<int> order;           ///< The loops that are cut, outermost block loop first.
  /// Nothing hides the first load or the last store. These halve the first block along the
  /// innermost block loop, and the last pass along the given loop, to shorten the two.
  bool short_start = false;
  std::optional<int> short_end;

  bool operator==(const BlockShape&) const = default;
};

}  // namespace synapse::compiler
