#pragma once

#include <vector>

#include "arch/architecture.h"
#include "sim/systemc/probe.h"
#include "sim/verilator/harness/bridge.h"

namespace synapse::sim {

/// Reads a tile's signals out of the Verilated RTL.
class TileProbe {
 public:
  /// Throws UserError where edited RTL lacks one of the signals.
  TileProbe(Bridge& bridge, const arch::Architecture& arch, const arch::Tile& tile);

  /// Before a step's clock edge: all but the requests. The snapshot points into this probe.
  TileSnapshot read_step();
  /// After that edge. Every row past the end is given as the first such row.
  void read_requests(TileSnapshot& snapshot) const;
  std::span<const std::uint32_t> control_word() const;

 private:
  Cell cell(SignalView cells, int port) const;

  arch::TileId id_;
  int row_bits_;
  SignalView control_, result_, quotient_, stationary_, shadow_, loaded_, stored_, outputs_;
  SignalView load_valid_, load_cell_, store_valid_, store_cell_, delayed_;
  std::vector<Word> sent_;
  std::vector<Word> delayed_words_;
};

}  // namespace synapse::sim
