#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "arch/architecture.h"
#include "arch/routing_graph.h"
#include "compiler/ir/type.h"

namespace synapse::mappings {

/// A rectangle of tiles for a systolic program. Its rows count from the north.
struct Grid {
  arch::Coord south_west;
  int columns = 1;
  int rows = 1;
  /// Lines of the array that only pass data through, because a tile in them is of no use.
  std::set<int> skipped_x;
  std::set<int> skipped_y;
  bool operator==(const Grid&) const = default;

  arch::Coord at(int row, int column) const;
};

/// Grids, largest first and none larger than asked, whose tiles all multiply and add in that
/// type and can pass data on. A whole array gives itself first.
std::vector<Grid> usable_grids(const arch::Architecture& arch, ir::Type type,
                               std::int64_t most_rows, std::int64_t most_columns);

/// The same for the tiles that have this multiply-add.
std::vector<Grid> usable_grids(const arch::Architecture& arch, arch::Opcode mac,
                               std::int64_t most_rows, std::int64_t most_columns);

/// Hands out stream ports as near as it can to where their data is wanted.
class StreamPorts {
 public:
  explicit StreamPorts(const arch::Architecture& arch) : arch_(arch), graph_(arch) {}

  /// The nearest memory tile with a free port; nothing once all are taken.
  std::optional<arch::Coord> load_for(arch::Coord user);
  std::optional<arch::Coord> store_for(arch::Coord producer);

 private:
  std::optional<arch::Coord> take(const std::vector<int>& distances,
                                  std::map<arch::TileId, int>& taken, int ports) const;

  const arch::Architecture& arch_;
  arch::RoutingGraph graph_;
  std::map<arch::TileId, int> loads_;
  std::map<arch::TileId, int> stores_;
};

}  // namespace synapse::mappings
