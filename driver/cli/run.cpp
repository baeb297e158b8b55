#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>

#include "driver/cli/kernel_options.h"
#include "rtl/design.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::cli {
namespace {

struct RunOptions {
  KernelOptions kernel;
  std::optional<std::string> engine;
  std::optional<std::string> rtl;
  std::optional<std::string> out;
  std::optional<std::string> trace;
  std::optional<std::string> report;
  std::optional<std::string> energy_table;
  std::optional<std::string> csv;
  bool no_check = false;
  bool no_host = false;
  bool json = false;
};

void write_outputs(const driver::Source& source, std::span<const ir::TensorView> tensors,
                   const std::filesystem::path& folder) {
  const std::vector<driver::Parameter> parameters = driver::parameters(source);
  const auto write = [&](const std::string& name, std::size_t at) {
    write_file(folder / name, driver::to_npy(tensors[at], parameters[at].is_unsigned));
  };
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (!parameters[at].is_result) write(fmt::format("arg{}.npy", at), at);
  }
  const std::vector<int>& results = source.function.results;
  for (std::size_t at = 0; at < results.size(); ++at) {
    write(fmt::format("result{}.npy", at), results[at]);
  }
}

Status run_network(const RunOptions& options, const Host& host) {
  nlohmann::json own = {
      {"check", !options.no_check}, {"no_host", options.no_host}, {"json", options.json}};
  for (const auto& [key, value] : {std::pair{"engine", &options.engine},
                                   {"rtl", &options.rtl},
                                   {"out", &options.out},
                                   {"trace", &options.trace},
                                   {"report", &options.report},
                                   {"energy_table", &options.energy_table},
                                   {"csv", &options.csv}}) {
    if (*value) own[key] = **value;
  }
  return options.kernel.hand_over("run", std::move(own), host);
}

Status run(RunOptions& options, const Host& host) {
  const driver::RunSettings settings{
      .engine = driver::parse_engine(options.engine.value_or(options.rtl ? "rtl" : "systemc")),
      .check = !options.no_check,
      .rtl = options.rtl,
      .trace = options.trace,
      .poll = host.poll,
      .energy_table = options.energy_table,
      .profile = options.report.has_value(),
      .no_host = options.no_host};
  const bool has_data = settings.engine != driver::EngineKind::Timing;
  if (options.out && !has_data) {
    throw UserError("--engine timing computes no values for --out; use --engine systemc");
  }
  if (driver::is_network(options.kernel.kernel)) return run_network(options, host);
  if (options.csv) throw UserError("--csv writes a network's layers; use --json for a kernel");
  if (options.rtl && !options.kernel.arch.file) {
    options.kernel.arch.file = rtl::architecture_file(*options.rtl);
  }

  options.kernel.rtl = options.rtl;
  options.kernel.for_timing = !has_data;
  options.kernel.for_array = driver::is_array(settings.engine);
  driver::Inputs inputs = options.kernel.read_inputs();
  const driver::Compiled compiled = options.kernel.prepare(inputs, host);
  std::vector<driver::Tensor> tensors;
  if (has_data || !inputs.empty()) {
    tensors = driver::make_tensors(compiled.source, options.kernel.seed, std::move(inputs));
  }
  const std::vector<ir::TensorView> views = driver::views_of(tensors);
  const driver::Report report = driver::run(compiled, views, settings);

  host.poll();
  if (options.out) write_outputs(compiled.source, views, *options.out);
  if (options.report) {
    const Status written = host.call_python(
        "synapse.reports.run", "main", {*options.report, driver::to_json(report), report.profile});
    if (written != Status::Done) return written;
  }
  fmt::print("{}", options.json ? driver::to_json(report) + "\n" : driver::to_text(report));
  return report.check == driver::Verdict::Fail ? Status::CheckFailed : Status::Done;
}

}  // namespace

Command run_command() {
  auto given = std::make_shared<RunOptions>();
  Command command{
      "run",
      "Compile, simulate, check and report",
      "synapse run gemm:100x70x45 --array 4x4 --engine both",
      {
          {"--engine", "",
           "By default systemc; both compares it with the RTL, and soc adds a bus and a CPU",
           &given->engine, false, driver::engine_names()},
          {"--rtl", "DIR", "Simulate the edited RTL that `synapse rtl` wrote here", &given->rtl},
          {"--out", "DIR", "Write argN.npy and resultN.npy after the run", &given->out},
          {"--trace", "FILE", "Write a waveform, or for FILE.json a timeline", &given->trace},
          {"--report", "FILE.html", "Write a page with the placement, schedule and timeline",
           &given->report},
          {"--csv", "FILE", "Write the table of a network's layers", &given->csv},
          {"--energy-table", "FILE", "YAML with your own picojoules for events",
           &given->energy_table},
          {"--no-check", "", "Skip the reference", &given->no_check},
          {"--no-host", "", "Refuse a kernel of which any part would run on the host",
           &given->no_host},
          {"--json", "", "Print the report as JSON", &given->json},
      },
      [given](const Host& host) { return run(*given, host); }};
  given->kernel.add_to(command.options);
  return command;
}

}  // namespace synapse::cli
