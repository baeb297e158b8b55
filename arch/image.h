#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "arch/command.h"

namespace synapse::arch {

/// Main memory is addressed in 32-bit words.
using Address = std::uint32_t;

/// All that an engine sees, beside the data in main memory.
struct Image {
  std::vector<Command> commands;
  Address commands_address = 0;
  std::vector<std::uint32_t>
      packets;  ///< What `configure` reads, and the constants that were laid out.
  Address packets_address = 0;
  std::uint64_t memory_words = 0;  ///< The size of main memory, data included.
  bool operator==(const Image&) const = default;
};

/// Writes the commands and packets to their places. Throws UserError where they do not fit.
void place_in_memory(const Image& image, std::span<std::uint32_t> memory);

}  // namespace synapse::arch
