#include <fmt/core.h>

#include <memory>

#include "arch/drawing.h"
#include "driver/cli/arch_options.h"

namespace synapse::cli {
namespace {

struct ShowOptions {
  ArchOptions arch;
  bool json = false;
  bool yaml = false;
};

Status show(const ShowOptions& options) {
  const arch::Architecture arch(options.arch.load());
  fmt::print("{}", options.json   ? arch::to_json(arch) + "\n"
                   : options.yaml ? arch::to_yaml(arch.description())
                                  : arch::draw(arch));
  return Status::Done;
}

}  // namespace

Command arch_command() {
  auto given = std::make_shared<ShowOptions>();
  Command command{"arch",
                  "Validate the architecture and show it",
                  "synapse arch --array 6x4 --topology king_mesh",
                  {
                      {"--json", "", "Print every tile and link as JSON", &given->json},
                      {"--yaml", "", "Print an architecture file to start from", &given->yaml},
                  },
                  [given](const Host&) { return show(*given); }};
  given->arch.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
