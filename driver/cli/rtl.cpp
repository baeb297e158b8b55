#include <fmt/core.h>

#include <memory>

#include "arch/drawing.h"
#include "driver/arguments.h"
#include "driver/cli/kernel_options.h"
#include "driver/regress/suite/cases.h"
#include "rtl/axi.h"
#include "rtl/design.h"
#include "rtl/testbench.h"
#include "sim/systemc/model.h"
#include "support/error.h"
#include "support/text.h"

namespace synapse::cli {
namespace {

struct RtlOptions {
  ArchOptions arch;
  std::string folder;
  std::optional<std::string> testbench;
  std::string function;
  std::int64_t seed = 0;
  bool force = false;
  std::string bus;
  std::optional<std::string> bus_width;
};

/// Returns the top module.
const char* write_design(const RtlOptions& options, const arch::Architecture& arch) {
  if (options.bus.empty()) {
    if (options.bus_width) throw UserError("--bus-width needs --bus axi");
    rtl::write_rtl(arch, options.folder, options.force);
    return rtl::kTopModule;
  }
  const auto bits = options.bus_width ? parse_integer(*options.bus_width) : std::nullopt;
  if (options.bus_width && !bits) {
    throw UserError("--bus-width takes a number of bits, as 64, not '{}'", *options.bus_width);
  }
  rtl::write_axi_rtl(arch, rtl::AxiBus(arch, bits), options.folder, options.force);
  return rtl::kAxiModule;
}

/// What the testbench expects is the model's run, once that has matched the reference.
Status write_with_testbench(const RtlOptions& options, const Host& host) {
  const KernelOptions kernel{.kernel = *options.testbench,
                             .function = options.function,
                             .arch = options.arch,
                             .seed = options.seed};
  driver::Compiled compiled = kernel.prepare({}, host);
  const arch::Architecture arch = compiled.arch;
  std::vector<driver::Tensor> inputs = driver::make_tensors(compiled.source, options.seed);
  auto run = regress::kernel_case(kernel.kernel, std::move(compiled), std::move(inputs));
  if (!run) throw UserError("{} needs the host, and a testbench has only the array", kernel.kernel);

  auto& [image, before] = run->test.stimulus;
  arch::place_in_memory(image, before);
  regress::Comparison after{.memory = before};
  after.model = sim::make_systemc_engine(arch)->run(image, after.memory, {.poll = host.poll});
  if (const auto wrong = run->check_model(after)) throw InternalError("{}", *wrong);
  const char* top = write_design(options, arch);
  rtl::write_testbench(arch, image, {before, after.memory, after.model.counters.cycles},
                       options.folder);
  fmt::print(stderr,
             "wrote {} and a testbench for {}. In {}, run:\n"
             "  verilator --binary --top-module synapse_tb -f testbench.f && obj_dir/Vsynapse_tb\n",
             top, arch::headline(arch), options.folder);
  return Status::Done;
}

Status write(const RtlOptions& options, const Host& host) {
  if (options.testbench) return write_with_testbench(options, host);
  const arch::Architecture arch(options.arch.load());
  fmt::print(stderr, "wrote {} for {}; {}/{} lists its sources\n", write_design(options, arch),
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
                      {"--bus",
                       "",
                       "Also write synapse_axi, its driver and its constraints",
                       &given->bus,
                       false,
                       {"axi"}},
                      {"--bus-width", "BITS", "By default, what main_memory's bandwidth needs",
                       &given->bus_width},
                      {"--testbench", "KERNEL",
                       "Add a self-checking testbench that runs this kernel", &given->testbench},
                      {"--function", "NAME", "The kernel's function, where its file has several",
                       &given->function},
                      {"--seed", "S", "For the testbench's data", &given->seed},
                  },
                  [given](const Host& host) { return write(*given, host); }};
  given->arch.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
