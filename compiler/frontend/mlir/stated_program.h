#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "compiler/mapper/mapping.h"
#include "compiler/tilearray/program.h"

namespace synapse::frontend {

/// The row-major offsets that a slice visits.
struct Walk {
  struct Run {
    std::int64_t count = 1;
    std::int64_t stride = 0;
  };
  std::int64_t start = 0;
  std::vector<Run> runs;  ///< Outermost first.

  std::int64_t length() const;
  std::int64_t offset(std::int64_t position) const;
};

/// The walk with the fewest runs that visits these offsets, if there is one.
std::optional<Walk> find_walk(std::vector<std::int64_t> offsets);

/// A TileArray program as a `neura.kernel` states it.
struct StatedProgram {
  /// It has a tensor for each input of the kernel. One more may follow them: `memory`, the inputs
  /// end to end, whose loads and stores take a raw address as their index.
  tilearray::Program program;
  std::optional<int> memory;
  /// With these, the program's loops, subscripts and orderings are left for `resolve` to find.
  std::map<tilearray::NodeId, Walk> walks;
  std::optional<mapper::Mapping> mapping;

  /// A stream on `memory`, which is added at the first call.
  tilearray::Stream raw_stream();
};

/// Finds loops that all the walks share, and orders the accesses that may meet. Nodes keep their
/// ids unless a walk fits no such loops, and gets nodes that compute its offsets.
/// Throws UserError where the walks differ in length, or the program fails `tilearray::check`.
tilearray::Program resolve(const StatedProgram& sketch);

/// By tensor. A sum counts as a write, and a stationary element as a read.
std::vector<bool> read_tensors(const tilearray::Program& program);
std::vector<bool> written_tensors(const tilearray::Program& program);

/// Gives a tensor one dimension, and its streams one subscript.
void flatten_tensor(tilearray::Program& program, int tensor);

bool accesses_memory(const tilearray::Node& node);

}  // namespace synapse::frontend
