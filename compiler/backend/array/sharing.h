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

/// A dimension of which a buffer holds only the elements `first + step * n`.
struct Spacing {
  std::int64_t step = 1;
  std::int64_t first = 0;

  /// The `n` of a subscript.
  tilearray::Affine packed(tilearray::Affine subscript) const;
};

struct ProgramStream {
  const tilearray::Program* program = nullptr;
  int node = 0;
};

/// By dimension, for streams that share a buffer. Elements that no load wants are left out where
/// the gaps take main memory a cycle or more.
std::vector<Spacing> spacings(const std::vector<ProgramStream>& streams,
                              const arch::MainMemory& memory);

}  // namespace synapse::codegen
