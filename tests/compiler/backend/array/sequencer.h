#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "compiler/backend/array/assembler.h"

// The sequencer of docs/hardware.md with no time, apart from the model so that neither hides a
// fault of the other.
namespace synapse::codegen {

using Kind = arch::CommandKind;
using Registers = std::array<std::int64_t, arch::reg::kCount>;

inline std::int64_t floor_quotient(std::int64_t x, std::int64_t y) {
  return y < 1 ? 0 : (x - (x % y + y) % y) / y;
}

/// The registers at each transfer.
inline std::vector<Registers> execute(const Assembler& assembler, Registers registers = {}) {
  std::vector<Registers> transfers;
  std::vector<std::pair<std::size_t, std::int64_t>> loops;
  for (std::size_t at = 0; at < assembler.commands().size(); ++at) {
    const arch::Command command = assembler.commands()[at];
    const std::int64_t x = registers[command.a];
    const std::int64_t y = registers[command.b] + command.immediate;
    std::int64_t& result = registers[command.result];
    // clang-format off
    switch (command.kind) {
      case Kind::Add: result = x + y; break;
      case Kind::Sub: result = x - y; break;
      case Kind::Mul: result = x * y; break;
      case Kind::Div: result = floor_quotient(x, y); break;
      case Kind::Min: result = std::min(x, y); break;
      case Kind::Max: result = std::max(x, y); break;
      case Kind::And: result = x & y; break;
      case Kind::Less: result = x < y; break;
      case Kind::Equal: result = x == y; break;
      case Kind::SkipIfZero: at += x == 0 ? command.immediate : 0; break;
      case Kind::Loop: if (x < 1) at += command.immediate; else loops.emplace_back(at, x); break;
      case Kind::EndLoop: if (--loops.back().second > 0) at = loops.back().first; else loops.pop_back(); break;
      default: transfers.push_back(registers);
    }
    // clang-format on
    registers[arch::reg::kZero] = 0;
  }
  return transfers;
}

/// Has the program show a value, which `shown` then returns.
inline void show(Assembler& out, const Value& value) {
  out.assign(arch::reg::kDmaMainAddress, value);
  out.emit(Kind::Load);
}

inline std::vector<std::int64_t> shown(const Assembler& out) {
  std::vector<std::int64_t> values;
  for (const Registers& at : execute(out)) values.push_back(at[arch::reg::kDmaMainAddress]);
  return values;
}

}  // namespace synapse::codegen
