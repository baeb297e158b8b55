#pragma once

#include "sim/systemc/array/stream_ports.h"
#include "sim/systemc/array/wiring.h"
#include "sim/systemc/machine/dma.h"

namespace synapse::sim::model {

/// What a launch runs against.
struct Surroundings {
  Scratchpad scratchpad;
  Dma& dma;
  RunContext& context;
};

/// Runs any launch cycle by cycle, with each DMA beat at its own cycle. A probe needs a wiring with
/// idle tiles.
LaunchCost run_steps(const arch::Architecture& arch, const ArrayProgram& program,
                     const Wiring& wiring, const Launch& launch, Surroundings around);

}  // namespace synapse::sim::model
