#pragma once

#include <optional>
#include <vector>

#include "arch/architecture.h"
#include "arch/routing_graph.h"

namespace synapse::mapper {

/// An architecture with its distances.
class Fabric {
 public:
  static constexpr int kUnreachable = arch::RoutingGraph::kUnreachable;

  /// Keeps a reference to the architecture.
  explicit Fabric(const arch::Architecture& arch) : arch_(arch), graph_(arch) {}

  const arch::Architecture& arch() const { return arch_; }
  const std::vector<int>& distances_to(arch::TileId tile) const {
    return graph_.distances_to(tile);
  }

  /// A link of one step. Nearly every edge of a systolic program has one, and so needs no search.
  std::optional<arch::LinkId> direct_link(arch::TileId from, arch::TileId to) const {
    for (arch::LinkId id : arch_.tile(from).outputs) {
      if (arch_.link(id).to == to && arch_.link(id).latency == 1) return id;
    }
    return std::nullopt;
  }

  int distance(arch::TileId from, arch::TileId to) const {
    if (from == to) return 0;
    return direct_link(from, to) ? 1 : distances_to(to)[index(from)];
  }

 private:
  const arch::Architecture& arch_;
  arch::RoutingGraph graph_;
};

}  // namespace synapse::mapper
