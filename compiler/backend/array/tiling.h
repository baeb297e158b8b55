#pragma once

#include <isl/cpp.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/backend/array/plan.h"
#include "compiler/tilearray/affine.h"

// Cuts a program's loops into scratchpad blocks.
namespace synapse::codegen {

struct Tiling {
  int shared = 0;                   ///< Leading loops that enclosing `Repeat`s run.
  std::vector<std::int64_t> sizes;  ///< By loop, in the program's iterations.
  std::vector<int> order;           ///< The loops that are cut, outermost block loop first.
  /// Nothing hides the first load or the last store. These halve the first block along the
  /// innermost block loop, and the last pass along the given loop, to shorten the two.
  bool short_start = false;
  std::optional<int> short_end;
  bool operator==(const Tiling&) const = default;
};

/// The ISL tuple of a program's iterations.
inline constexpr const char* kIterationTuple = "iteration";

/// The name of the ISL parameter that stands for a shared loop.
std::string shared_index(int depth);

/// The part of a set whose first `shared` dimensions equal their parameters.
isl::set bind_shared(const isl::set& set, int shared);

/// The band of block loops: from an iteration to its block, in the tiling's order.
isl::multi_pw_aff block_band(const tilearray::Program& program, const Tiling& tiling);

/// The region that follows that band.
Region tile(std::shared_ptr<const mapper::Mapped> mapped, const Tiling& tiling);

}  // namespace synapse::codegen
