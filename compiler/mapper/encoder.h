#pragma once

#include <cstdint>
#include <vector>

#include "arch/control.h"
#include "compiler/mapper/mapper.h"

namespace synapse::mapper {

/// Where a load, count or store keeps its descriptor.
struct StreamSlot {
  tilearray::NodeId node{};
  arch::TileId tile{};
  int port = 0;
  int context = 0;
};

/// A tensor element that belongs in the immediate of a control word.
struct Binding {
  arch::TileId tile{};
  int slot = 0;
  int tensor = 0;
  std::int64_t offset = 0;
};

struct Encoded {
  /// Whole control words. Descriptors have their stage, mode and `predicated`; their functions and
  /// banks depend on the data's layout, and are left to the caller.
  arch::Configuration configuration;
  std::vector<StreamSlot> streams;
  std::vector<Binding> bindings;
  int drain = 0;  ///< The waves that must follow the last iteration.
};

/// `levels` says, for each n, how many hardware levels the program's n innermost loops occupy:
/// a loop that the sequencer runs occupies none.
Encoded encode(const Mapped& mapped, const arch::Architecture& arch,
               const std::vector<int>& levels);

}  // namespace synapse::mapper
