#include "mappings/grid.h"

#include <algorithm>
#include <set>

namespace synapse::mappings {
namespace {

/// Whether the tile can multiply and add, and can both get data and give it.
bool is_usable(const arch::Tile* tile, arch::Opcode mac) {
  return tile != nullptr && tile->supports(mac) &&
         (tile->has_memory() || (!tile->inputs.empty() && !tile->outputs.empty()));
}

/// Streams enter in the west and the south, so memory tiles there spare routes.
int memory_tiles_on_edges(const arch::Architecture& arch, const Grid& grid) {
  int count = 0;
  for (int row = 0; row < grid.rows; ++row) count += arch.find_tile(grid.at(row, 0))->has_memory();
  for (int column = 0; column < grid.columns; ++column)
    count += arch.find_tile(grid.at(grid.rows - 1, column))->has_memory();
  return count;
}

int past_skipped(int position, const std::set<int>& skipped) {
  for (int line : skipped) position += line <= position ? 1 : 0;
  return position;
}

bool is_cut(const arch::Architecture& arch, arch::Coord from, arch::Coord to) {
  const arch::Tile* sender = arch.find_tile(from);
  const arch::Tile* receiver = arch.find_tile(to);
  return sender != nullptr && receiver != nullptr &&
         std::ranges::none_of(sender->outputs,
                              [&](arch::LinkId id) { return arch.link(id).to == receiver->id; });
}

/// The whole array, less the lines of its gaps. It may have no row or column left.
Grid around_holes(const arch::Architecture& arch, arch::Opcode mac) {
  Grid grid{{0, 0}, arch.columns(), arch.rows()};
  const auto skip_column = [&](int x) { grid.columns -= grid.skipped_x.insert(x).second ? 1 : 0; };
  const auto skip_row = [&](int y) { grid.rows -= grid.skipped_y.insert(y).second ? 1 : 0; };
  for (int y = arch.rows() - 1; y >= 0; --y) {
    for (int x = arch.columns() - 1; x >= 0; --x) {
      const arch::Tile* tile = arch.find_tile({x, y});
      if (is_usable(tile, mac)) {
        if (is_cut(arch, {x, y}, {x + 1, y})) skip_row(y);
        if (is_cut(arch, {x, y}, {x, y + 1}) || is_cut(arch, {x, y + 1}, {x, y})) skip_column(x);
        continue;
      }
      const arch::Coord north_east = grid.at(0, grid.columns - 1);
      if (tile != nullptr && !tile->outputs.empty()) {
        if (grid.skipped_x.contains(x) || grid.skipped_y.contains(y)) continue;
        grid.rows > grid.columns ? skip_row(y) : skip_column(x);
      } else if (y >= north_east.y && x <= north_east.x) {
        skip_row(y);
      } else {
        // Data crosses a hole in neither direction, and need not where nothing lies beyond it.
        skip_column(x);
        if (x < north_east.x) skip_row(y);
      }
    }
  }
  return grid;
}

}  // namespace

arch::Coord Grid::at(int row, int column) const {
  return {past_skipped(south_west.x + column, skipped_x),
          past_skipped(south_west.y + rows - 1 - row, skipped_y)};
}

std::vector<Grid> usable_grids(const arch::Architecture& arch, ir::Type type,
                               std::int64_t most_rows, std::int64_t most_columns) {
  return usable_grids(arch, ir::is_float(type) ? arch::Opcode::Fmac : arch::Opcode::Mac, most_rows,
                      most_columns);
}

std::vector<Grid> usable_grids(const arch::Architecture& arch, arch::Opcode mac,
                               std::int64_t most_rows, std::int64_t most_columns) {
  // By tile id: how many usable tiles lie in a line from it to the east.
  std::vector<int> reach(arch.tile_id_count());
  for (int id = arch.tile_id_count() - 1; id >= 0; --id) {
    const int further = (id + 1) % arch.columns() == 0 ? 0 : reach[id + 1];
    reach[id] = is_usable(arch.find_tile(arch::TileId{id}), mac) ? 1 + further : 0;
  }
  // For each shape, the best place.
  std::map<std::pair<int, int>, std::pair<int, Grid>> best;
  const auto offer = [&](const Grid& grid) {
    // No place can beat one whose edges are all memory tiles.
    const auto known = best.find({grid.rows, grid.columns});
    if (known != best.end() && known->second.first == grid.rows + grid.columns) return;
    const int score = memory_tiles_on_edges(arch, grid);
    const auto [entry, added] = best.try_emplace({grid.rows, grid.columns}, score, grid);
    if (score > entry->second.first) entry->second = {score, grid};
  };
  for (const arch::Tile& corner : arch.tiles()) {
    // A rectangle that could grow to the west or south is found from there.
    const bool free_west = is_usable(arch.find_tile({corner.at.x - 1, corner.at.y}), mac);
    const bool free_south = is_usable(arch.find_tile({corner.at.x, corner.at.y - 1}), mac);
    const bool free_between = is_usable(arch.find_tile({corner.at.x - 1, corner.at.y - 1}), mac);
    if (free_west && free_south && free_between) continue;
    int columns = static_cast<int>(std::min<std::int64_t>(most_columns, arch.columns()));
    for (int rows = 1; rows <= most_rows && corner.at.y + rows <= arch.rows(); ++rows) {
      columns = std::min(columns, reach[index(corner.id) + (rows - 1) * arch.columns()]);
      if (columns == 0) break;
      if (free_west && free_south && rows * columns == 1) continue;
      // Narrower ones serve where the wide one runs out of ports or links.
      for (int narrow : std::set{columns, std::max(1, columns - 1), (columns + 1) / 2, 1})
        offer({corner.at, narrow, rows});
    }
  }
  Grid sparse = around_holes(arch, mac);
  sparse.rows = static_cast<int>(std::min<std::int64_t>(sparse.rows, most_rows));
  sparse.columns = static_cast<int>(std::min<std::int64_t>(sparse.columns, most_columns));

  std::vector<Grid> grids;
  const bool skips = !sparse.skipped_x.empty() || !sparse.skipped_y.empty();
  if (skips && sparse.rows > 0 && sparse.columns > 0) grids.push_back(sparse);
  for (const auto& [shape, entry] : best) grids.push_back(entry.second);
  std::ranges::stable_sort(grids, std::greater(),
                           [](const Grid& grid) { return grid.rows * grid.columns; });
  return grids;
}

std::optional<arch::Coord> StreamPorts::take(const std::vector<int>& distances,
                                             std::map<arch::TileId, int>& taken, int ports) const {
  const arch::Tile* nearest = nullptr;
  int least = arch::RoutingGraph::kUnreachable;
  for (const arch::Tile& tile : arch_.tiles()) {
    if (tile.has_memory() && distances[index(tile.id)] < least && taken[tile.id] < ports) {
      nearest = &tile;
      least = distances[index(tile.id)];
    }
  }
  if (nearest == nullptr) return std::nullopt;
  ++taken[nearest->id];
  return nearest->at;
}

std::optional<arch::Coord> StreamPorts::load_for(arch::Coord user) {
  return take(graph_.distances_to(arch_.find_tile(user)->id), loads_, arch::kLoadPorts);
}

std::optional<arch::Coord> StreamPorts::store_for(arch::Coord producer) {
  return take(graph_.distances_from(arch_.find_tile(producer)->id), stores_, 1);
}

}  // namespace synapse::mappings
