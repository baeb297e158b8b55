#pragma once

#include <vector>

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// For a nest that does not map, as its recurrence or its body is too long: the sequencer runs its
/// loops, and launches one iteration at a time, in as few programs as will map. Nothing where that
/// is no help.
std::vector<loops::Item> in_pieces(const ir::Kernel& kernel, const loops::Nest& nest,
                                   const Target& target);

}  // namespace synapse::compiler
