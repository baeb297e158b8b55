#pragma once

#include <memory>

#include "sim/engine.h"
#include "sim/soc/soc.h"

namespace synapse::sim {

/// The `soc` engine: for each image it builds firmware that loads, starts and awaits it through the
/// driver. The counters are what that firmware reads from the array's registers.
std::unique_ptr<Engine> make_soc_engine(const arch::Architecture& arch, SocOptions options = {});

}  // namespace synapse::sim
