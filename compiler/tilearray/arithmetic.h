#pragma once

#include <cstdint>

#include "arch/operation.h"

namespace synapse::tilearray {

/// 32 bits and a predicate. The default is the empty word.
struct Word {
  std::uint32_t bits = 0;
  bool valid = false;
  bool operator==(const Word&) const = default;
};

/// The interpreter's own reading of the table of operations in docs/hardware.md.
Word apply(arch::Opcode opcode, Word a, Word b = {}, Word c = {});
/// It also takes a row that a description defines.
Word apply(const arch::Operation& row, Word a, Word b = {}, Word c = {});

}  // namespace synapse::tilearray
