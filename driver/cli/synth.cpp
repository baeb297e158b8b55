#include <memory>

#include "driver/cli/arch_options.h"
#include "driver/cli/command.h"

namespace synapse::cli {
namespace {

struct SynthOptions {
  ArchOptions arch;
  std::string liberty;
  std::string ram_access;
  std::string bus;
  bool json = false;
};

}  // namespace

Command synth_command() {
  auto given = std::make_shared<SynthOptions>();
  std::vector<Option> options = {
      {"--liberty", "FILE", "The cell library; by default, OSU's for 180 nm", &given->liberty},
      {"--ram-access", "NS", "A RAM's access time; by default, 20 FO4", &given->ram_access},
      {"--bus", "", "Synthesise synapse_axi, with the array inside", &given->bus, false, {"axi"}},
      {"--json", "", "Print the report as JSON", &given->json},
  };
  given->arch.add_to(options);
  return {"synth", "Synthesise the machine, and report its area, clock period and worst path",
          "synapse synth --array 2x2", std::move(options), [given](const Host& host) {
            return host.call_python("synapse.synthesis.command", "main",
                                    {arch::to_yaml(given->arch.load()), given->liberty,
                                     given->ram_access, given->json ? "json" : "text", given->bus});
          }};
}

}  // namespace synapse::cli
