#pragma once

#include <span>
#include <vector>

#include "compiler/backend/array/launch_shape.h"
#include "compiler/backend/array/sharing.h"
#include "compiler/backend/array/streams.h"

// What each block of a region needs in the scratchpad.
namespace synapse::codegen {

struct StreamRef {
  int launch = 0;
  int node = 0;
};

/// One dimension of a block's footprint. Only the part inside `valid` is ever touched.
struct Edge {
  Formula lower;
  Formula upper;
  Interval valid;
};
using Box = std::vector<Edge>;

struct Buffer {
  tilearray::Tensor tensor;
  std::vector<StreamRef> streams;
  Box box;
  Box write_box;   ///< The part that goes back to main memory.
  ir::Shape size;  ///< Of the largest box.
  bool indexed = false;
  /// Its stores may run past the valid elements into a margin that nothing reads, which spares them
  /// the tests. A window already takes one of a sum's two ranges.
  bool has_margin = false;
  bool loaded = false;
  bool stored = false;
  /// The positions of the region's indices that the box moves with. With none, it is moved once.
  std::vector<int> moves_with;
  double visits = 1;                            ///< About how often the box moves.
  arch::Element element = arch::Element::Word;  ///< What its addresses in the scratchpad count.
  /// By dimension; missing ones have no gaps. The boxes and the size count only what it holds.
  std::vector<Spacing> spacings;

  Spacing spacing(std::size_t dim) const {
    return dim < spacings.size() ? spacings[dim] : Spacing{};
  }

  /// About how many words it moves to and from main memory over the whole region.
  double traffic() const {
    const int directions = static_cast<int>(loaded) + static_cast<int>(stored);
    return static_cast<double>(ir::element_count(size)) * directions * visits;
  }
  bool streams_in_blocks() const { return !moves_with.empty() && (loaded || stored); }
};

/// A region's blocks and launches.
struct Blocks {
  const Region* region = nullptr;
  isl::set domain;
  std::vector<std::int64_t> counts;  ///< By index: the most values that it takes in a row.
  std::vector<LaunchShape> launches;
  int repeats = 0;  ///< The `Repeat` loops around it.

  const tilearray::Node& node(StreamRef ref) const {
    return launches[ref.launch].program().nodes[ref.node];
  }
};

OrRefusal<std::vector<Buffer>> try_find_buffers(const Blocks& blocks,
                                                const arch::Architecture& arch);

/// Whether a stream's condition fails only outside the valid part of the buffer's box.
bool only_trims(const LaunchShape& launch, const Buffer& buffer, const tilearray::Stream& stream,
                const Condition& condition);

/// Whether the stores, with no help from loads, set every element of the buffer's write box while
/// it is in the scratchpad. `revisited` says that one box may come and go several times.
bool overwrites_box(const Blocks& blocks, const Buffer& buffer, bool revisited);

}  // namespace synapse::codegen
