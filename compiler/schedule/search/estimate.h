#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "arch/architecture.h"
#include "compiler/schedule/search/nest_program.h"

namespace synapse::compiler {

struct Estimate {
  double cycles = 0;
  double hoped = 0;     ///< The same, if short banks or a single copy cost nothing.
  double at_least = 0;  ///< No run of that tiling is shorter.
  double head = 0;      ///< The first block's loads and the last one's stores, which nothing hides.
  double tail = 0;
  bool moves_once = true;  ///< No block comes back to a box that has left the scratchpad.
};

/// Predicts a tiling's cycles from box sizes alone, about a thousand times sooner than timing it.
class Estimator {
 public:
  Estimator(const NestProgram& lowered, const arch::Architecture& arch);

  /// The most iterations of each loop.
  const std::vector<std::int64_t>& extents() const { return extents_; }
  /// Orders of all loops that each keep one tensor in the scratchpad for as long as possible.
  std::vector<std::vector<int>> reuse_orders() const;

  /// The array's busy time, were the whole nest one block.
  double least_busy() const { return repeats_ * fill_ * launch_cycles({.sizes = extents_}, 1); }

  /// Nothing where a block does not fit the scratchpad.
  std::optional<Estimate> operator()(const BlockShape& tiling) const;

 private:
  struct Dimension {
    std::vector<std::int64_t> steps;  ///< By loop.
    std::int64_t width = 1;           ///< With one iteration of each loop.
    std::int64_t size = 1;            ///< Of the tensor.
    bool has_gaps = false;            ///< The buffer leaves out elements, and these numbers do too.
  };
  /// One scratchpad buffer.
  struct Operand {
    std::vector<Dimension> dimensions;
    std::vector<bool> uses;    ///< By loop.
    std::int64_t lanes = 1;    ///< The banks that its streams need to avoid each other.
    std::int64_t sharing = 1;  ///< How many elements share a word of the scratchpad.
    std::int64_t moves = 1;    ///< In how many parts the DMA moves each.
    bool read = false;
    bool written = false;
    bool is_seeded = false;
    bool sums = false;  ///< It must be read back if it leaves the scratchpad unfinished.
  };
  struct Footprint {
    std::int64_t words = 1;  ///< Of the scratchpad.
    std::int64_t banks = 1;
    double cycles = 0;    ///< To move a full box.
    double coverage = 1;  ///< The average box's share of a full one.
    double last = 1;      ///< The last box's share.
  };

  Operand describe(const std::vector<int>& streams) const;
  Footprint footprint(const Operand& operand, const BlockShape& tiling, bool doubled) const;
  double launch_cycles(const BlockShape& tiling, double blocks) const;
  void measure_support();
  /// The share of the loops' whole box that the launches cover.
  double coverage(const BlockShape& tiling) const;

  const NestProgram& lowered_;
  const arch::Architecture& arch_;
  std::vector<std::int64_t> extents_;
  std::vector<Operand> operands_;
  int depth_ = 0;       ///< The steps from an iteration's start to its end.
  double repeats_ = 1;  ///< The iterations of the shared loops.
  double fill_ = 1;     ///< The share of the box that has work.
  /// The pairs of loops that bound each other, so that a block on the edge is partly idle.
  std::vector<std::pair<int, int>> diagonals_;
};

}  // namespace synapse::compiler
