#pragma once

#include "driver/source.h"

namespace synapse::driver {

/// `import_source`, with every TileArray program mapped.
Source load(SourceText text, const arch::Architecture& arch,
            const mapper::MapOptions& options = {});

}  // namespace synapse::driver
