#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "compiler/backend/array/executable.h"
#include "driver/source.h"
#include "sim/engine.h"

// What ties a loop nest's summary to the source and to the stages.
namespace synapse::driver {

/// The statement that the nest is named after, if there is one.
const ir::Statement* statement_of(const codegen::KernelSummary& nest,
                                  const frontend::Function& function);

/// Whether a host stage runs this statement of that part.
bool runs_on_host(const codegen::Executable& executable, int part, const ir::Statement& statement);

/// The executable's summaries, each with a stage, a launch and a source. An older stored image has
/// none of those, and they are inferred from the order of its nests and of its launches.
std::vector<codegen::KernelSummary> located_nests(const codegen::Executable& executable,
                                                  const Source& source);

/// By stage: the cycles of each of its `launch` commands, as `sim::LaunchShares` gives them.
using StageShares = std::map<int, std::map<int, sim::Cycles>>;

/// Each located nest's share of the cycles.
std::vector<sim::Cycles> cycles_by_nest(std::span<const codegen::KernelSummary> nests,
                                        const StageShares& shares);

/// Throws UserError, with the lines and the reason, where the host would run a statement.
void refuse_host_stages(
    const codegen::Executable& executable, const Source& source,
    std::string_view advice =
        "without --no-host the kernel runs, and the cycles leave that work out");

}  // namespace synapse::driver
