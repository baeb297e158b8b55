#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>

#include "arch/architecture.h"
#include "sim/engine.h"

namespace synapse::sim {

/// The default is the empty word.
struct Word {
  std::uint32_t value = 0;
  bool predicate = false;
  bool operator==(const Word&) const = default;
};

/// What a tile's crossbar sees and sends during one step.
struct TileSnapshot {
  arch::TileId id{};
  Word result;
  Word quotient;
  Word stationary;  ///< This and `shadow` are the registers, at the step's start.
  Word shadow;
  std::array<Word, arch::kLoadPorts> loaded;
  Word stored;                    ///< The control word's source `stored`.
  std::span<const Word> outputs;  ///< By output port.
};

struct StepSnapshot {
  Cycles cycle = 0;
  std::uint64_t wave = 0;
  int slot = 0;
  std::span<const TileSnapshot> tiles;  ///< In the order of `Architecture::tiles()`.
};

/// Sees each cycle in which the array runs a step, in order. It may throw to stop the run.
using StepProbe = std::function<void(const StepSnapshot&)>;

}  // namespace synapse::sim
