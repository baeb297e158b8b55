#pragma once

#include <array>
#include <vector>

#include "compiler/schedule/search/auto_schedule.h"

namespace synapse::compiler {

inline constexpr std::array kDataflows = {Dataflow::WeightStationary, Dataflow::OutputStationary,
                                          Dataflow::InputStationary};

/// The ways to map a nest that are worth timing, the preferred one first: the dataflows for a
/// contraction, and general loops where none maps. Refuses where none maps.
/// With `most_side`, only dataflows on a grid no larger than that.
OrRefusal<std::vector<NestProgram>> alternatives(const ir::Kernel& kernel, const loops::Nest& nest,
                                                 const Target& target,
                                                 std::optional<int> most_side = {});

/// A user's program, with the freedom to cut it into blocks that its own nodes leave.
NestProgram as_written(const mapper::Mapped& mapped);

/// Whether only dataflows were tried, and their best leaves an unrolled loop room to win.
bool deserves_general_loop(std::span<const NestProgram> tried, const OrRefusal<TimedNest>& best,
                           const ir::Kernel& kernel, const loops::Nest& nest, const Target& target);

}  // namespace synapse::compiler
