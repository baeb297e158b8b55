#pragma once

#include <cstdint>
#include <tuple>
#include <vector>

#include "compiler/backend/array/formula.h"
#include "compiler/backend/array/plan.h"
#include "support/refusal.h"

namespace synapse::codegen {

/// The part of one loop that a launch covers.
struct Span {
  Formula lower;
  Formula extent;
  int level = -1;       ///< Its hardware loop; -1 where it never has a second iteration.
  bool sloped = false;  ///< Its extent changes within a launch, and `extent` is the largest.
};

/// A launch's iterations as the hardware's loop nest.
struct LaunchShape {
  const mapper::Mapped* mapped = nullptr;
  isl::set blocks;  ///< The indices for which it runs.
  std::vector<Span> spans;
  /// The program's loops, as far as they really run: a short period is padded.
  std::vector<tilearray::Loop> loops;

  const tilearray::Program& program() const { return mapped->program; }
  std::size_t first_period_loop() const { return spans.size() - program().period_loops; }
  /// How far the place in the period moves with each step of a loop.
  std::int64_t period_stride(std::size_t loop) const;
  std::int64_t most_iterations() const;
};

inline auto key_parts(const Span& span) {
  const auto& [lower, extent, level, sloped] = span;
  return std::tie(lower, extent, level, sloped);
}

/// Refuses blocks that the hardware cannot run.
/// With `is_all`, the program does nothing in the iterations that no block has.
OrRefusal<LaunchShape> try_shape_of(const mapper::Mapped& mapped, const isl::set& iterations,
                                    bool is_all = false);

/// The iterations that each block's launch really runs, or a few more.
isl::set spanned(const LaunchShape& shape);

}  // namespace synapse::codegen
