#include <fmt/core.h>

#include <memory>

#include "arch/drawing.h"
#include "driver/arguments.h"
#include "driver/cli/kernel_options.h"
#include "driver/regress/suite/cases.h"
#include "rtl/design.h"
#include "rtl/testbench.h"
#include "sim/systemc/model.h"
#include "support/error.h"

namespace synapse::cli {
namespace {

struct RtlOptions {
  ArchOptions arch;
  std::string folder;
  std::optional<std::string> testbench;
  std::string function;
  std::int64_t seed = 0;
  bool force = false;
};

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
  rtl::write_rtl(arch, options.folder, options.force);
  rtl::write_testbench(arch, image, {before, after.memory, after.model.counters.cycles},
                       options.folder);
  fmt::print(stderr,
             "wrote {} and a testbench for {}. In {}, run:\n"
             "  verilator --binary --top-module synapse_tb -f testbench.f && obj_dir/Vsynapse_tb\n",
             rtl::kTopModule, arch::headline(arch), options.folder);
  return Status::Done;
}

Status write(const RtlOptions& options, const Host& host) {
  if (options.testbench) return write_with_testbench(options, host);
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
