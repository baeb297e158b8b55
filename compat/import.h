#pragma once

#include "compiler/frontend/mlir/import.h"

namespace synapse::frontend {

/// Maps the programs that are not mapped yet. Throws UserError for one that does not map.
void map_parts(Function& function, const arch::Architecture& arch,
               const mapper::MapOptions& options);

/// `import_unmapped`, then `map_parts` with `options.mapper`.
Function import_function(const Source& source, const arch::Architecture& arch,
                         const ImportOptions& options = {});

}  // namespace synapse::frontend
