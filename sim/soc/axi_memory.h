#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "arch/description.h"
#include "sim/engine.h"
#include "sim/verilator/harness/soc_bridge.h"

namespace synapse::sim {

/// An AXI4 memory with main memory's bandwidth and latency. It serves bursts in the order of their
/// addresses, and charges for every byte that a beat can carry.
class AxiMemory {
 public:
  /// The word at a byte address, or null where there is none.
  using WordAt = std::function<std::uint32_t*(std::uint32_t address)>;

  AxiMemory(arch::MainMemory timing, const AxiPins& pins, WordAt word_at)
      : timing_(timing), pins_(pins), word_at_(std::move(word_at)) {}

  /// Looks at the bus and drives this cycle's inputs.
  void serve(Cycles cycle);

 private:
  static constexpr int kMostWords = 32;

  struct Burst {
    std::uint32_t address = 0;
    int beats = 0;
    std::uint32_t beat_bytes = 0;
    bool writes = false;
    bool fails = false;
  };
  struct Response {
    Cycles due = 0;
    bool fails = false;
    bool is_last = false;
    std::array<std::uint32_t, kMostWords> words{};
  };

  void respond(Cycles cycle);
  void take_address(const AddressPins& pins, bool writes);
  void move_beat(Burst& burst, std::uint32_t end, Cycles cycle);

  arch::MainMemory timing_;
  AxiPins pins_;
  WordAt word_at_;
  std::int64_t credit_ = 0;
  std::deque<Burst> bursts_;
  std::deque<Response> reads_, writes_;
};

}  // namespace synapse::sim
