#include "compiler/mapper/registers.h"

#include <algorithm>
#include <map>
#include <utility>

namespace synapse::mapper {
namespace {

/// One write, and every read of it.
struct Lifetime {
  int start = 0;
  int end = 0;
  std::vector<HopPlace> places;
  int write_index = 0;
};

/// A file rotates by one cell in each wave, so over all iterations its cells form one ring of
/// depth * II steps. A lifetime is an arc of the ring, and its index turns it by multiples of II.
class Ring {
 public:
  Ring(int depth, int ii) : depth_(depth), ii_(ii), taken_(depth * ii) {}

  /// Takes the free arc that follows most closely on another, as that leaves the longest gaps.
  bool place(Lifetime& lifetime) {
    const int length = lifetime.end - lifetime.start;
    int best_gap = size() + 1;
    for (int write_index = 0; write_index < depth_; ++write_index) {
      const int first = first_step(lifetime, write_index);
      if (free_steps(first, 1) < length || free_steps(first - 1, -1) >= best_gap) continue;
      best_gap = free_steps(first - 1, -1);
      lifetime.write_index = write_index;
    }
    if (best_gap > size()) return false;
    const int first = first_step(lifetime, lifetime.write_index);
    for (int step = 0; step < length; ++step) taken_[modulo(first + step, size())] = true;
    return true;
  }

 private:
  int size() const { return depth_ * ii_; }
  int first_step(const Lifetime& lifetime, int write_index) const {
    return lifetime.start % ii_ + 1 - write_index * ii_;
  }
  int free_steps(int from, int direction) const {
    int steps = 0;
    while (steps < size() && !taken_[modulo(from + direction * steps, size())]) ++steps;
    return steps;
  }

  int depth_;
  int ii_;
  std::vector<bool> taken_;
};

/// By slot, or where `chained`, each after the one whose end it follows most closely. Interleaved
/// sums write a file in every slot, and by slot each of their arcs would take up a whole wave.
std::vector<Lifetime> in_order(const std::map<int, Lifetime>& by_slot, int ii, bool chained) {
  std::vector<Lifetime> lifetimes;
  lifetimes.reserve(by_slot.size());
  for (const auto& [slot, lifetime] : by_slot) lifetimes.push_back(lifetime);
  for (auto next = lifetimes.begin() + 1; chained && next < lifetimes.end(); ++next) {
    const auto gap = [&](const Lifetime& other) { return modulo(other.start - next[-1].end, ii); };
    std::iter_swap(next, std::ranges::min_element(next, lifetimes.end(), {}, gap));
  }
  return lifetimes;
}

}  // namespace

std::vector<HopPlace> allocate_registers(const Graph& graph, const arch::Architecture& arch, int ii,
                                         std::vector<std::vector<Hop>>& hops) {
  // By tile and file, then by the write's slot, which has one writer.
  std::map<std::pair<arch::TileId, int>, std::map<int, Lifetime>> files;
  for (int edge = 0; edge < std::ssize(graph.edges); ++edge) {
    for (int position = 0; position < std::ssize(hops[edge]); ++position) {
      const Hop& hop = hops[edge][position];
      if (hop.kind != Hop::Kind::Register) continue;
      Lifetime& lifetime = files[{hop.tile, hop.file}][hop.start % ii];
      lifetime.start = hop.start;
      lifetime.end = std::max(lifetime.end, hop.end);
      lifetime.places.push_back({edge, position});
    }
  }
  for (auto& [file, lifetimes] : files) {
    Ring ring(arch.tile(file.first).file_depth, ii);
    std::vector<HopPlace> placed;
    for (Lifetime& lifetime : in_order(lifetimes, ii, graph.interleaves)) {
      placed.insert(placed.end(), lifetime.places.begin(), lifetime.places.end());
      if (!ring.place(lifetime)) return placed;
      for (HopPlace place : lifetime.places) {
        hops[place.edge][place.hop].write_index = lifetime.write_index;
      }
    }
  }
  return {};
}

}  // namespace synapse::mapper
