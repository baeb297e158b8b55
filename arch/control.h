#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "arch/architecture.h"
#include "arch/element.h"

// What configures a tile, decoded. docs/hardware.md says what each field does.
namespace synapse::arch {

/// A crossbar input.
struct Source {
  /// Up to `Input`, a kind's number is its code. Inputs follow, then register files, then
  /// delayed results.
  // clang-format off
  enum class Kind : std::uint8_t {
    None, Zero, Immediate, Result, Quotient, Stationary, Tap, Load0, Load1, Input, File, Delayed,
  };
  // clang-format on
  Kind kind = Kind::None;
  int index = 0;  ///< The input port, the register file, or a place in `delayed_latencies()`.
  bool operator==(const Source&) const = default;
};

/// The step history's entries. Between them, 1 + n says that loop level n advanced.
inline constexpr int kStepIdle = 0;
inline constexpr int kStepFirst = kLoopLevels + 1;
inline constexpr int kStepEnd = kLoopLevels + 2;
inline constexpr int kStepBits = 4;

/// Fires when `threshold` is not 0, and the step code of `stage` waves ago is at least that.
/// So 1 + n fires whenever the n innermost loops start again, and after the last iteration.
struct Trigger {
  int threshold = 0;
  int stage = 0;
  bool operator==(const Trigger&) const = default;
};

struct FileControl {
  Source write;  ///< `None` writes nothing.
  int write_index = 0;
  int read_index = 0;
  bool operator==(const FileControl&) const = default;
};

struct PortControl {
  bool enable = false;
  int context = 0;
  Source index;  ///< Its value is added to the address.
  bool operator==(const PortControl&) const = default;
};

struct ControlWord {
  std::uint32_t immediate = 0;
  Opcode opcode = Opcode::Nop;
  std::array<Source, 3> operands;
  Trigger restart;  ///< Replaces operand a with `initial`.
  Source initial;
  Trigger capture;  ///< Copies `captured` to the shadow register.
  Source captured;
  Trigger swap;  ///< Copies the shadow to the stationary register, and shows it on the tap.
  Source tapped;
  std::array<PortControl, kStreamPorts> streams;
  Source stored;
  std::vector<Source> outputs;     ///< By output port; missing entries are `None`.
  std::vector<FileControl> files;  ///< By register file; missing entries do nothing.
  bool operator==(const ControlWord&) const = default;
};

/// base + launch parameter + the sum of stride * counter, modulo 2^32. Level 0 is innermost.
struct LoopFunction {
  std::int32_t base = 0;
  int parameter = 0;
  std::array<std::int32_t, kLoopLevels> strides{};
  bool operator==(const LoopFunction&) const = default;
};

/// Holds when the value, read as unsigned, is at most `last`. All zero, it always holds.
struct StreamRange {
  LoopFunction value;
  std::uint32_t last = 0;
  bool operator==(const StreamRange&) const = default;
};

/// 2^`log2_size` neighbouring banks, over which consecutive addresses are interleaved. Narrow
/// elements then fill a row's word part by part, before the next row starts.
struct BankGroup {
  int first = 0;
  int log2_size = 0;
  Element element = Element::Word;
  /// For a transfer only: each address has a word to itself, and names this part of it.
  std::optional<int> part;

  /// How far an address is shifted right to give its row.
  int row_shift() const { return log2_size + (part ? 0 : log2_parts(element)); }
  bool operator==(const BankGroup&) const = default;
};

/// A load port treats the two sums as `Access`. Code 1 is `Count` to it, and `Exit` to a store.
enum class StreamMode : std::uint8_t { Access = 0, Count = 1, AddInt = 2, AddFloat = 3, Exit = 1 };

struct StreamDescriptor {
  LoopFunction address;
  std::array<StreamRange, kStreamRanges> ranges;
  BankGroup banks;
  int stage = 0;
  StreamMode mode = StreamMode::Access;
  bool predicated = false;  ///< A store writes nothing when its word's predicate is false.
  bool operator==(const StreamDescriptor&) const = default;
};

struct TileConfiguration {
  std::map<int, ControlWord> words;                                   ///< By slot.
  std::array<std::map<int, StreamDescriptor>, kStreamPorts> streams;  ///< By port, then context.
  bool operator==(const TileConfiguration&) const = default;
};

/// Whatever it leaves out is all zero, and does nothing.
using Configuration = std::map<TileId, TileConfiguration>;

}  // namespace synapse::arch
