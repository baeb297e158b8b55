#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "compiler/tilearray/program.h"

namespace synapse::mapper {

/// Where and when a node runs in iteration 0. Iteration i runs i * II steps later.
struct Placement {
  arch::TileId tile{};
  /// A load or count is issued one step earlier. With a latency of 1, its value is there now.
  int time = 0;
  int port = 0;     ///< Of a load, count or store.
  int context = 0;  ///< Likewise.
};

/// One move of a value: over a link, or through a register of the tile that it is on.
struct Hop {
  enum class Kind : std::uint8_t { Link, Register };
  Kind kind = Kind::Link;
  int start = 0;  ///< The step in which it is sent or written.
  int end = 0;    ///< The step in which it is on the crossbar again.
  arch::LinkId link{};
  arch::TileId tile{};
  int file = 0;
  int write_index = 0;
};

/// The way of one value operand, in the time of its producer's iteration. With no hop, producer and
/// consumer meet on one crossbar in one step. Routes of one value may share hops.
struct Route {
  static constexpr int kInitial = -1;
  tilearray::NodeId consumer{};
  int operand = 0;  ///< A position in the consumer's operands, or `kInitial`.
  std::vector<Hop> hops;
};

struct Bounds {
  int res_mii = 1;
  int rec_mii = 1;
  std::string limit;  ///< The resource or the cycle that sets the larger one, in the user's terms.
  /// The cycle that sets `rec_mii`, whichever bound is larger; empty where that is 1. As in
  /// `load of A, add at k.c:4 -> store to A at k.c:5 (2 steps over 1 iteration)`.
  std::string recurrence;
};

struct Mapping {
  int ii = 1;
  Bounds bounds;
  std::vector<Placement> placements;  ///< By node. The earliest time is 0.
  std::vector<Route> routes;
  /// The fewest iterations in a period for which the holds and drains are right.
  int min_period = 1;
  bool optimal = false;  ///< II meets its bounds, or the exact mode refuted every smaller one.
};

}  // namespace synapse::mapper
