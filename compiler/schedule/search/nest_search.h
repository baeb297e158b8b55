#pragma once

#include <memory>
#include <vector>

#include "compiler/schedule/search/auto_schedule.h"

namespace synapse::compiler {

/// A nest in the loops that suit it best.
struct ChosenNest {
  std::shared_ptr<const loops::Nest> nest;  ///< It may leave one more loop to the sequencer.
  std::vector<NestProgram> programs;        ///< All that were mapped, the likeliest first.
  OrRefusal<TimedNest> alone;               ///< Refused where no blocks fit.

  /// Its fastest blocks, inside that further loop.
  ArraySchedule in_own_blocks(int shared) const;
};

/// Times the nest as it stands, in the box around its triangle, and with a parallel loop innermost,
/// each as a dataflow or a general loop. Refuses where nothing maps.
OrRefusal<ChosenNest> choose_loops(const ir::Kernel& kernel, const loops::Nest& nest,
                                   const Target& target);

}  // namespace synapse::compiler
