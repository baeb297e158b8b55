#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/mlir/input/body.h"

namespace synapse::frontend {

struct Statements {
  std::vector<ir::Buffer> buffers;
  std::vector<int> positions;  ///< For each of the body's buffers: its place above, or -1.
  /// The code before each program, and after the last. Some may have no statement.
  std::vector<ir::Kernel> kernels;
};

/// `results` names the buffer of each returned value. Unused temporaries and constants are dropped.
Statements make_statements(const Body& body, const std::string& name,
                           const std::vector<int>& results);

}  // namespace synapse::frontend
