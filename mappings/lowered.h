#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/mapper/mapper.h"

namespace synapse::mappings {

/// A program's loop counts a loop of its nest in steps of `factor`, which the array does at once.
struct LoopOrigin {
  int loop = 0;  ///< Past the nest's loops, it is one of a single iteration that was added.
  std::int64_t factor = 1;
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

  const tilearray::Program& program() const { return mapped->program; }
};

}  // namespace synapse::mappings
