#include "sim/soc/soc.h"

#include <fmt/core.h>

#include <cstdio>
#include <memory>

#include "driver/cli/arch_options.h"
#include "rtl/design.h"
#include "sim/soc/firmware.h"
#include "support/error.h"
#include "support/partial_file.h"
#include "support/text.h"

namespace synapse::cli {
namespace {

struct SocCommandOptions {
  ArchOptions arch;
  std::vector<std::string> sources;
  std::vector<std::string> include_folders;
  std::optional<std::string> rtl;
  std::optional<std::string> trace;
  std::int64_t max_cycles = 100'000'000;
};

Status run_firmware(SocCommandOptions& options, const Host& host) {
  if (options.max_cycles < 1) {
    throw UserError("--max-cycles must be at least 1, not {}", options.max_cycles);
  }
  for (const std::filesystem::path source : options.sources) {
    if (source.extension() == ".c" || source.extension() == ".S") continue;
    throw UserError(
        "{} is no .c or .S file. To run a kernel on the SoC, use `synapse run --engine soc`, or "
        "include the header from `synapse compile --emit header`",
        source.string());
  }
  if (options.trace && !normalized(*options.trace).ends_with(".vcd")) {
    throw UserError("waveforms are written as VCD: name it FILE.vcd, not {}", *options.trace);
  }
  if (options.rtl && !options.arch.file) options.arch.file = rtl::architecture_file(*options.rtl);
  const arch::Description asked = options.arch.load();
  const arch::Architecture arch(options.rtl ? rtl::as_in_folder(asked, *options.rtl) : asked);
  const std::string firmware =
      sim::build_firmware({{options.sources.begin(), options.sources.end()},
                           {options.include_folders.begin(), options.include_folders.end()}});

  sim::RunOptions run{.cycle_limit = static_cast<sim::Cycles>(options.max_cycles),
                      .poll = host.poll};
  std::optional<PartialFile> waveform;
  if (options.trace) run.trace = waveform.emplace(*options.trace).path();
  sim::Soc soc(arch, {.folder = options.rtl}, options.trace.has_value());
  const sim::FirmwareResult result =
      soc.run(firmware, {}, [](char letter) { std::putchar(letter); }, run);
  if (waveform) waveform->commit();
  std::fflush(stdout);
  fmt::print(stderr, "{}\n",
             result.failure.value_or(
                 fmt::format("main returned {} after {} cycles", result.status, result.cycles)));
  return result.failure || result.status != 0 ? Status::CheckFailed : Status::Done;
}

}  // namespace

Command soc_command() {
  auto given = std::make_shared<SocCommandOptions>();
  Command command{
      "soc",
      "Build firmware, and run it on a RISC-V core beside the array",
      "synapse soc main.c --arch asic",
      {
          {"sources", "FILE.c", "The firmware; the driver is added", &given->sources, true},
          {"-I", "DIR", "A folder of headers", &given->include_folders},
          {"--rtl", "DIR", "Simulate the RTL that `synapse rtl --bus axi` wrote here", &given->rtl},
          {"--trace", "FILE.vcd", "Write a waveform", &given->trace},
          {"--max-cycles", "N", "When to stop the firmware; by default 1e8", &given->max_cycles},
      },
      [given](const Host& host) { return run_firmware(*given, host); }};
  given->arch.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
