#pragma once

#include "compiler/schedule/search/target.h"

namespace synapse::compiler {

/// The last resort for a nest whose blocks were all refused. It leaves the nest rolled, or gives
/// more and more of its outer loops to the sequencer, so that streams need share a buffer only for
/// what the inner ones pass on. Where that fails too, or the user has fixed the blocks, the
/// `refusal` of the blocks stands.
OrRefusal<ArraySchedule> schedule_in_slices(const ir::Kernel& kernel, loops::Nest nest,
                                            const Refusal& refusal, const Target& target);

}  // namespace synapse::compiler
