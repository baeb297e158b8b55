#include "arch/identity.h"

#include <fmt/format.h>

#include "arch/yaml.h"
#include "support/checksum.h"

namespace synapse::arch {

// Chips carry the checksum, so a machine's text never changes. A new fact adds to it only where
// the machine differs from those that could be described before.
std::string hardware_facts(const Architecture& arch) {
  const Pipeline& pipeline = arch.pipeline();
  std::string text =
      fmt::format("array {} {} {} {} {}\npipeline {} {} {} {}\nbanks {} {}\nlatencies {} {} {}\n",
                  arch.columns(), arch.rows(), arch.control_words(), arch.stream_contexts(),
                  arch.config_banks(), pipeline.control, pipeline.units, pipeline.scratchpad,
                  pipeline.sequencer, arch.banks(), arch.bank_rows(), arch.load_latency(),
                  arch.divide_latency(), fmt::join(arch.delayed_latencies(), " "));
  for (const Operation& row : operations()) {
    const auto has_it = [&](const Tile& tile) { return tile.supports(row.opcode); };
    if (arch.latency(row.opcode) > 1 && std::ranges::any_of(arch.tiles(), has_it)) {
      text += fmt::format("operation {} {}\n", row.name, arch.latency(row.opcode));
    }
  }
  for (const Tile& tile : arch.tiles()) {
    text += fmt::format("tile {} {} {} {}\n", index(tile.id), tile.register_files, tile.file_depth,
                        fmt::join(names(tile.units), " "));
  }
  for (const Link& link : arch.links()) {
    text += fmt::format("link {} {} {} {} {}\n", index(link.from), link.from_port, index(link.to),
                        link.to_port, link.latency);
  }
  return text;
}

std::uint32_t hardware_id(const Architecture& arch) { return checksum(hardware_facts(arch)); }

}  // namespace synapse::arch
