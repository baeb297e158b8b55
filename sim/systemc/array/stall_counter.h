#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/systemc/array/stream_spans.h"

namespace synapse::sim::model {

/// A stream's banks, where it moves on by as many in every wave.
struct BankWalk {
  int first = 0;  ///< This and the next are the group's.
  int log2_size = 0;
  std::uint32_t step = 0;
  std::uint32_t start = 0;  ///< Within the group, in the launch's first wave.

  bool keeps_clear_of(const BankWalk& other) const {
    return first == other.first && log2_size == other.log2_size && step == other.step &&
           start != other.start;
  }
};
std::optional<BankWalk> bank_walk(const Stream& stream, const Launch& launch);

/// Counts in bulk the stalls of streams that meet at the banks, where nothing else holds them up: a
/// step has as many rounds as its busiest port has users.
class StallCounter {
 public:
  /// Keeps a reference to the launch.
  StallCounter(const Launch& launch, BankLayout layout)
      : launch_(&launch), layout_(layout), slots_(launch.ii) {}

  /// At the banks' write ports, or their read ports. `indices` has a word for each wave of a
  /// `count`.
  void add(const Stream& stream, bool writing, const std::uint32_t* indices = nullptr);
  /// Of the launch's next waves.
  Cycles count(std::uint32_t waves);

 private:
  struct User {
    SpanCursor cursor;
    const std::uint32_t* indices;
  };
  using Port = std::vector<User>;

  void crowd(Port& port, std::uint32_t first, std::uint32_t waves);

  const Launch* launch_;
  BankLayout layout_;
  std::vector<std::array<Port, 2>> slots_;
  std::vector<std::uint16_t> users_;  ///< By wave and bank.
  std::vector<std::uint16_t> waits_;  ///< By wave.
};

}  // namespace synapse::sim::model
