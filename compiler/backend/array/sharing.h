#pragma once

#include <vector>

#include "arch/architecture.h"
#include "compiler/tilearray/program.h"

namespace synapse::codegen {

/// The streams that share each scratchpad buffer, by node. Those that move differently get a buffer
/// each, which spares banks and space, unless data indexes the tensor or one stream would miss what
/// another writes. Main memory is up to date whenever one of the `shared` outer loops advances.
std::vector<std::vector<int>> group_streams(const tilearray::Program& program, int shared,
                                            const arch::Architecture& arch);

}  // namespace synapse::codegen
