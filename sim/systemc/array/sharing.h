#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <unordered_map>

#include "sim/systemc/array/stream_ports.h"

// Whether, and how far, a batch may change the order of a launch's accesses.
namespace synapse::sim::model {

/// When a stream touches a cell that another one stores.
enum class Sharing : std::uint8_t { None, BeforeStores, AfterStores };

/// Numbers the places in a bank that accesses must share to matter to each other: the elements, if
/// all the streams in doubt have one size, and otherwise the words.
class Grain {
 public:
  Grain(const ArrayProgram& program, std::span<const int> streams) {
    const auto size = [&](int number) {
      return log2_parts(program.streams[number].descriptor.banks.element);
    };
    const auto is_like_first = [&](int number) { return size(number) == size(streams[0]); };
    if (!streams.empty() && std::ranges::all_of(streams, is_like_first))
      log2_parts_ = size(streams[0]);
  }
  std::uint64_t operator()(Cell cell) const {
    return (std::uint64_t{cell.row} * sizeof(std::uint32_t) + cell.byte) >> (2 - log2_parts_);
  }

 private:
  int log2_parts_ = 0;
};

/// Finds how near two accesses of a cell come that a batch would do in the wrong order.
class HazardMeter {
 public:
  HazardMeter(const ArrayProgram& program, Grain grain) : program_(&program), grain_(grain) {}

  /// Stores go first, so that a load in the same step counts as too near.
  void add_step(std::span<const Request> requests, std::uint64_t wave) {
    for (const Request& request : requests) {
      if (!program_->streams[request.stream].stores()) continue;
      const auto [last, fresh] = last_stores_.try_emplace(key(request.cell));
      if (!fresh && last->second.stream > request.stream) meet(last->second, wave);
      last->second = {wave, request.stream};
    }
    for (const Request& request : requests) {
      if (program_->streams[request.stream].stores()) continue;
      const auto last = last_stores_.find(key(request.cell));
      if (last != last_stores_.end()) meet(last->second, wave);
    }
  }
  std::uint64_t distance() const { return distance_; }

 private:
  struct Store {
    std::uint64_t wave = 0;
    int stream = 0;
  };
  std::uint64_t key(Cell cell) const { return grain_(cell) * arch::kMaxBanks + cell.bank; }
  void meet(Store store, std::uint64_t wave) { distance_ = std::min(distance_, wave - store.wave); }

  const ArrayProgram* program_;
  Grain grain_;
  std::unordered_map<std::uint64_t, Store> last_stores_;
  std::uint64_t distance_ = std::numeric_limits<std::uint64_t>::max();
};

/// Takes a span, and its first wave.
using VisitSpan = std::function<void(const Stripe&, std::uint64_t)>;

/// Among the streams of these numbers, whose spans `walk` visits in order.
Sharing find_sharing(const ArrayProgram& program, std::span<const Footprint> footprints,
                     std::span<const int> numbers, Grain grain, const BankLayout& layout,
                     const std::function<void(const Stream&, const VisitSpan&)>& walk);

}  // namespace synapse::sim::model
