#include "arch/image.h"

#include <algorithm>

#include "support/error.h"

namespace synapse::arch {

void place_in_memory(const Image& image, std::span<std::uint32_t> memory) {
  if (image.commands_address + image.commands.size() * kCommandWords > memory.size() ||
      image.packets_address + image.packets.size() > memory.size()) {
    throw UserError("the image's commands and packets lie outside its {} words of main memory",
                    memory.size());
  }
  auto word = memory.begin() + image.commands_address;
  for (const Command& command : image.commands) {
    const std::uint64_t bits = encode(command);
    *word++ = static_cast<std::uint32_t>(bits);
    *word++ = static_cast<std::uint32_t>(bits >> 32);
  }
  std::ranges::copy(image.packets, memory.begin() + image.packets_address);
}

}  // namespace synapse::arch
