#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "compiler/mapper/fabric.h"
#include "compiler/mapper/occupancy.h"

namespace synapse::mapper {

/// A value that is on one crossbar at `start`, and is wanted on another at `end`.
struct Trip {
  int value = 0;
  arch::TileId from{};
  arch::TileId to{};
  int start = 0;
  int end = 0;
  int grace = 0;       ///< How many steps late it may arrive.
  int late_price = 0;  ///< For each of them.
};

/// A* on the time-extended graph, whose vertices are a tile's crossbar at a step.
class PathSearch {
 public:
  PathSearch(const Fabric& fabric, const Occupancy& occupancy, int ii);

  /// The cheapest hops, or nothing where there is no way in that time.
  std::optional<std::vector<Hop>> find(const Trip& trip);
  /// Vertices expanded by every search so far.
  std::int64_t work() const { return work_; }
  /// The hops that they weighed, of which a vertex has more at a larger II.
  std::int64_t hops_weighed() const { return hops_weighed_; }

 private:
  struct Label {
    int cost = -1;  ///< Negative until it is reached.
    int previous = -1;
    bool expanded = false;
    Hop hop;  ///< That leads here.
  };

  std::optional<Hop> free_direct_hop() const;
  int label_at(arch::TileId tile, int time);
  int estimate(arch::TileId tile, int time) const;
  void reach(arch::TileId tile, int previous, const Hop& hop, int price);
  void count_own_uses(int label, int by);
  void follow_links(int label, const arch::Tile& tile, int time);
  void follow_registers(int label, const arch::Tile& tile, int time);
  int price(const Use& use, int base, int more_own = 0) const;
  std::vector<Hop> hops_to(int label) const;

  const Fabric& fabric_;
  const Occupancy& occupancy_;
  int ii_;
  std::int64_t work_ = 0;
  std::int64_t hops_weighed_ = 0;

  Trip trip_;
  const std::vector<int>* distances_ = nullptr;
  int width_ = 0;                        ///< Labels in a row, one for each step.
  std::vector<int> row_of_;              ///< By tile id, or -1.
  std::vector<arch::TileId> row_tiles_;  ///< By row.
  std::vector<Label> labels_;
  std::vector<std::tuple<int, int, int>> heap_;  ///< Minus the estimate, the time, and the label.
  std::vector<int> own_uses_;                    ///< By resource.
};

}  // namespace synapse::mapper
