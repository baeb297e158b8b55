#pragma once

// What the registers of a pipelined machine cost in cycles. docs/pipelining.md has the rules.
namespace synapse::arch {

inline constexpr int kMaxControlDepth = 5;

/// With `pipeline.scratchpad`.
namespace pipelined_scratchpad {
/// Cycles from a step to its first round.
inline constexpr int kRequestCycles = 2;
/// Cycles from a round until the tiles have its words, and see whether it stalls them.
inline constexpr int kReturnCycles = 3;
inline constexpr int kLeastLoadLatency = kRequestCycles + kReturnCycles;
/// Cycles after a round with an f32 sum in which its cell cannot be read.
inline constexpr int kFloatSumCycles = 3;
/// Cycles from when the DMA sends a beat to the scratchpad until it takes the banks' ports.
inline constexpr int kBeatCycles = 3;
/// Cycles from when the DMA sends a beat of a `store` until main memory can be offered its words.
inline constexpr int kStoreCycles = kBeatCycles + kReturnCycles + 1;
/// The beats that a `store` may read ahead of main memory.
inline constexpr int kStoreBeats = kStoreCycles + 1;
}  // namespace pipelined_scratchpad

/// With `pipeline.sequencer`: the cycles that a command takes beyond its one.
namespace pipelined_sequencer {
inline constexpr int kJumpCycles = 3;
inline constexpr int kMulCycles = 1;
inline constexpr int kDivCycles = 33;
}  // namespace pipelined_sequencer

struct Operation;

/// How many registers lie inside each of a tile's units. The rest of a latency lies behind it.
struct UnitDepths {
  int mul = 0;
  int fmul = 0;
  int fadd = 0;
  int convert = 0;
  /// Steps from an operation's issue until the adders behind the multipliers take their operands.
  int late = 0;
  int second_sum = 0;  ///< Of `dot2bf`, behind the adder.
  int scale = 0;

  /// For an operation that needs only one unit.
  int of(const Operation& row) const;
};

}  // namespace synapse::arch
