#include <fmt/core.h>

#include <memory>

#include "arch/drawing.h"
#include "driver/cli/arch_options.h"
#include "rtl/design.h"

namespace synapse::cli {
namespace {

struct RtlOptions {
  ArchOptions arch;
  std::string folder;
  bool force = false;
};

Status write(const RtlOptions& options) {
  const arch::Architecture arch(options.arch.load());
  rtl::write_rtl(arch, options.folder, options.force);
  fmt::print(stderr, "wrote {} for {}; {}/{} lists its sources\n", rtl::kTopModule,
             arch::headline(arch), options.folder, rtl::kFileList);
  return Status::Done;
}

}  // namespace

Command rtl_command() {
  auto given = std::make_shared<RtlOptions>();
  Command command{"rtl",
                  "Write the architecture's SystemVerilog",
                  "synapse rtl --array 8x8 -o my_rtl",
                  {
                      {"-o,--output", "DIR", "The folder to write", &given->folder, true},
                      {"--force", "", "Overwrite files that were edited", &given->force},
                  },
                  [given](const Host&) { return write(*given); }};
  given->arch.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
