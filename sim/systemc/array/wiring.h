#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/systemc/array/program.h"

// A program as the step path runs it. A frame holds every word that one step can read, and each
// source becomes a place in the frame.
namespace synapse::sim::model {

/// The places that every tile reuses. Its files' read ports follow them.
enum Place : std::uint8_t { kEmpty, kTrueZero, kImmediate, kResult, kStationary, kTap, kFirstFile };
/// In place of `kImmediate` for a late operand, which takes that of its own control word.
inline constexpr int kOwnImmediate = -1;

struct Send {
  int from = kEmpty;
  int to = kEmpty;  ///< In the frame of `latency` steps later.
  int latency = 1;
  int port = 0;
};

struct RegisterAccess {
  int place = kEmpty;
  int file = 0;
  int index = 0;
};

struct PortUse {
  int stream = 0;
  int index = kEmpty;
  int word = kEmpty;  ///< What a store writes, or where a load arrives in a later frame.
};

/// What an operation of `UnitDepths::late` steps ago reads in this step.
struct LateOperands {
  int count = 0;  ///< Its first operands; 0 if there is no such operation.
  std::array<int, 2> operands{};
  int initial = kEmpty;
  int delay = 0;
  int out = kEmpty;
};

struct TileStep {
  const arch::Tile* tile = nullptr;
  const arch::ControlWord* word = nullptr;
  int position = 0;  ///< In `Architecture::tiles()`.
  std::uint32_t immediate = 0;
  arch::Opcode opcode = arch::Opcode::Nop;
  bool divides = false;
  std::array<int, 3> operands{};
  int initial = kEmpty;
  int captured = kEmpty;
  int tapped = kEmpty;
  int stored = kEmpty;
  int quotient_in = kEmpty;
  int quotient_out = kEmpty;  ///< Where any result that is not at once goes, `delay` frames later.
  std::array<int, arch::kLoadPorts> loaded{};
  std::vector<RegisterAccess> reads;
  std::vector<RegisterAccess> writes;
  std::vector<Send> sends;
  std::vector<PortUse> ports;
  int delay = 0;
  std::vector<int> delayed_in;
  bool finishes_late = false;  ///< This step's operation waits for late operands.
  LateOperands late;
};

struct Wiring {
  int frame_size = 0;
  int frames = 0;  ///< A power of two above every latency.
  std::vector<std::vector<TileStep>> slots;
};

/// With `idle_tiles`, each slot has every tile, in order; without, only those that are configured.
Wiring wire(const arch::Architecture& arch, const ArrayProgram& program, bool idle_tiles);

}  // namespace synapse::sim::model
