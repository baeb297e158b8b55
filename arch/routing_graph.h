#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "arch/architecture.h"

namespace synapse::arch {

/// Shortest paths between tiles, weighted by link latency. Each search runs on first use, and
/// serves the thread's later graphs with the same links.
class RoutingGraph {
 public:
  static constexpr int kUnreachable = std::numeric_limits<int>::max() / 4;

  explicit RoutingGraph(const Architecture& arch);
  ~RoutingGraph();

  /// By tile id: the fewest steps in which a value gets from, or to, this tile.
  const std::vector<int>& distances_from(TileId tile) const;
  const std::vector<int>& distances_to(TileId tile) const;
  int distance(TileId from, TileId to) const { return distances_from(from)[index(to)]; }

 private:
  struct Searches;
  std::shared_ptr<Searches> searches_;
};

}  // namespace synapse::arch
