#pragma once

#include <algorithm>
#include <vector>

#include "arch/architecture.h"
#include "compiler/mapper/graph.h"

namespace synapse::mapper {

/// The values that want one resource. Routes that carry one value at one time share it.
class Claims {
 public:
  int size() const { return static_cast<int>(claims_.size()); }
  bool contains(int value, int time) const {
    for (const Claim& claim : claims_) {
      if (claim.value == value && claim.time == time) return true;
    }
    return false;
  }

  /// Adds or removes one route's claim.
  void change(int value, int time, int by) {
    for (Claim& claim : claims_) {
      if (claim.value != value || claim.time != time) continue;
      claim.routes += by;
      if (claim.routes > 0) return;
      claim = claims_.back();
      claims_.pop_back();
      return;
    }
    claims_.push_back({value, time, by});
  }

 private:
  struct Claim {
    int value;
    int time;
    int routes;
  };
  std::vector<Claim> claims_;
};

/// A link, or a register file's write port, read port or cells, at one step.
struct Use {
  int resource = 0;  ///< Steps that are II apart have the same resource.
  int time = 0;
  int capacity = 1;
};

/// Who uses each routing resource in each slot, and what a further use costs. Resources may be
/// overused: their price then rises until all but one user leave, as in PathFinder.
class Occupancy {
 public:
  Occupancy(const arch::Architecture& arch, int ii)
      : arch_(arch),
        ii_(ii),
        links_(static_cast<int>(arch.links().size())),
        claims_((links_ + kFileParts * arch.tile_id_count() * arch.register_files()) * ii),
        history_(claims_.size()) {}

  int resources() const { return static_cast<int>(claims_.size()); }

  Use link(arch::LinkId id, int time) const { return {index(id) * ii_ + time % ii_, time}; }
  Use write(arch::TileId tile, int file, int time) const { return file_part(tile, file, 0, time); }
  Use read(arch::TileId tile, int file, int time) const { return file_part(tile, file, 1, time); }
  Use cell(arch::TileId tile, int file, int time) const {
    return {file_part(tile, file, 2, time).resource, time, arch_.tile(tile).file_depth};
  }

  void for_each_use(const Hop& hop, const auto& visit) const {
    if (hop.kind == Hop::Kind::Link) return visit(link(hop.link, hop.start));
    visit(write(hop.tile, hop.file, hop.start));
    for (int time = hop.start + 1; time <= hop.end; ++time) visit(cell(hop.tile, hop.file, time));
    visit(read(hop.tile, hop.file, hop.end));
  }

  void change(const Use& use, int value, int by) {
    claims_[use.resource].change(value, use.time, by);
  }
  bool is_overused(const Use& use) const { return claims_[use.resource].size() > use.capacity; }

  /// `own` counts the uses that the route being searched has made of this resource already.
  int price(const Use& use, int value, int base, int own) const {
    const Claims& claims = claims_[use.resource];
    if (claims.contains(value, use.time)) return 0;
    const int excess = std::max(0, claims.size() + own + 1 - use.capacity);
    return base + history_[use.resource] + excess * pressure_;
  }

  void remember_overuse(const Use& use) { history_[use.resource] += kHistoryStep; }
  void set_pressure(int pressure) { pressure_ = pressure; }

 private:
  static constexpr int kFileParts = 3;
  static constexpr int kHistoryStep = 2;

  Use file_part(arch::TileId tile, int file, int part, int time) const {
    const int row = links_ + (index(tile) * arch_.register_files() + file) * kFileParts + part;
    return {row * ii_ + time % ii_, time};
  }

  const arch::Architecture& arch_;
  int ii_;
  int links_;
  int pressure_ = 0;
  std::vector<Claims> claims_;
  std::vector<int> history_;
};

}  // namespace synapse::mapper
