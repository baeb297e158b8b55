#include "compiler/mapper/path_search.h"

#include <algorithm>

namespace synapse::mapper {
namespace {

// Links are the scarcer resource, so a value that must wait prefers a register.
constexpr int kLinkPrice = 8;
constexpr int kPortPrice = 2;

}  // namespace

PathSearch::PathSearch(const Fabric& fabric, const Occupancy& occupancy, int ii)
    : fabric_(fabric),
      occupancy_(occupancy),
      ii_(ii),
      row_of_(fabric.arch().tile_id_count(), -1),
      own_uses_(occupancy.resources()) {}

std::optional<std::vector<Hop>> PathSearch::find(const Trip& trip) {
  trip_ = trip;
  if (trip.start == trip.end) return std::vector<Hop>{};
  if (const auto hop = free_direct_hop()) return std::vector<Hop>{*hop};

  for (arch::TileId tile : row_tiles_) row_of_[index(tile)] = -1;
  row_tiles_.clear();
  labels_.clear();
  heap_.clear();
  distances_ = &fabric_.distances_to(trip.to);
  width_ = trip.end + trip.grace - trip.start + 1;
  reach(trip.from, -1, {.end = trip.start}, 0);
  while (!heap_.empty()) {
    std::pop_heap(heap_.begin(), heap_.end());
    const auto [priority, time, label] = heap_.back();
    heap_.pop_back();
    if (labels_[label].expanded) continue;
    labels_[label].expanded = true;
    const arch::Tile& tile = fabric_.arch().tile(row_tiles_[label / width_]);
    if (tile.id == trip.to && time >= trip.end) return hops_to(label);
    ++work_;
    count_own_uses(label, 1);
    follow_links(label, tile, time);
    follow_registers(label, tile, time);
    count_own_uses(label, -1);
  }
  return std::nullopt;
}

// Nothing beats one uncontested hop, and finding it needs no distances.
std::optional<Hop> PathSearch::free_direct_hop() const {
  if (trip_.end != trip_.start + 1) return std::nullopt;
  Hop hop{.start = trip_.start, .end = trip_.end};
  const auto is_free = [&] {
    bool free = true;
    occupancy_.for_each_use(hop, [&](const Use& use) { free = free && price(use, 0) == 0; });
    return free;
  };
  if (const auto link = fabric_.direct_link(trip_.from, trip_.to)) {
    hop.link = *link;
    return is_free() ? std::optional(hop) : std::nullopt;
  }
  if (trip_.from != trip_.to) return std::nullopt;
  hop.kind = Hop::Kind::Register;
  hop.tile = trip_.from;
  for (; hop.file < fabric_.arch().tile(hop.tile).register_files; ++hop.file) {
    if (is_free()) return hop;
  }
  return std::nullopt;
}

int PathSearch::label_at(arch::TileId tile, int time) {
  int& row = row_of_[index(tile)];
  if (row < 0) {
    row = static_cast<int>(row_tiles_.size());
    row_tiles_.push_back(tile);
    labels_.resize(labels_.size() + width_);
  }
  return row * width_ + time - trip_.start;
}

int PathSearch::estimate(arch::TileId tile, int time) const {
  const int distance = (*distances_)[index(tile)];
  const int spare = trip_.end - time - distance;
  const int waiting = spare > 0 ? 2 * kPortPrice * divide_up(spare, arch::kMaxFileDepth * ii_)
                                : -spare * trip_.late_price;
  // Overrating the way ahead keeps a congested search from filling every equally good detour.
  return distance * kLinkPrice * 5 / 4 + waiting;
}

void PathSearch::reach(arch::TileId tile, int previous, const Hop& hop, int price) {
  ++hops_weighed_;
  if (hop.end + (*distances_)[index(tile)] > trip_.end + trip_.grace) return;
  const int cost = (previous < 0 ? 0 : labels_[previous].cost) + price;
  const int id = label_at(tile, hop.end);
  Label& label = labels_[id];
  if (label.expanded || (label.cost >= 0 && label.cost <= cost)) return;
  label = {.cost = cost, .previous = previous, .hop = hop};
  heap_.emplace_back(-cost - estimate(tile, hop.end), hop.end, id);
  std::push_heap(heap_.begin(), heap_.end());
}

// A route that is longer than II can meet itself.
void PathSearch::count_own_uses(int label, int by) {
  for (; labels_[label].previous >= 0; label = labels_[label].previous) {
    occupancy_.for_each_use(labels_[label].hop,
                            [&](const Use& use) { own_uses_[use.resource] += by; });
  }
}

int PathSearch::price(const Use& use, int base, int more_own) const {
  return occupancy_.price(use, trip_.value, base, own_uses_[use.resource] + more_own);
}

void PathSearch::follow_links(int label, const arch::Tile& tile, int time) {
  for (arch::LinkId id : tile.outputs) {
    const arch::Link& link = fabric_.arch().link(id);
    reach(link.to, label, {.start = time, .end = time + link.latency, .link = id},
          price(occupancy_.link(id, time), kLinkPrice * link.latency));
  }
}

void PathSearch::follow_registers(int label, const arch::Tile& tile, int time) {
  const int on_time = trip_.end - (*distances_)[index(tile.id)];
  const int last = std::min(time + tile.file_depth * ii_, on_time + std::min(trip_.grace, ii_));
  for (int file = 0; file < tile.register_files; ++file) {
    int held = price(occupancy_.write(tile.id, file, time), kPortPrice);
    for (int end = time + 1; end <= last; ++end) {
      held += price(occupancy_.cell(tile.id, file, end), 0, (end - time - 1) / ii_);
      reach(tile.id, label,
            {.kind = Hop::Kind::Register, .start = time, .end = end, .tile = tile.id, .file = file},
            held + price(occupancy_.read(tile.id, file, end), kPortPrice));
    }
  }
}

std::vector<Hop> PathSearch::hops_to(int label) const {
  std::vector<Hop> hops;
  for (; labels_[label].previous >= 0; label = labels_[label].previous) {
    hops.push_back(labels_[label].hop);
  }
  std::ranges::reverse(hops);
  return hops;
}

}  // namespace synapse::mapper
