#include "driver/pipeline.h"

#include <algorithm>
#include <chrono>

#include "arch/drawing.h"
#include "driver/check.h"
#include "driver/memory.h"
#include "driver/profile.h"
#include "driver/rendered.h"
#include "sim/systemc/model.h"
#include "sim/verilator/engine.h"
#include "support/error.h"
#include "support/files.h"
#include "support/partial_file.h"
#include "support/text.h"

namespace synapse::driver {
namespace {

/// What one engine made of the program.
struct Outcome {
  EngineReport report;
  Memory memory;
  std::optional<std::string> failure;
  std::optional<sim::Activity> activity;  ///< Only the model counts events.
};

bool traces_to(const RunSettings& settings, std::string_view extension) {
  return settings.trace && normalized(settings.trace->extension().string()) == extension;
}

bool traces_timeline(const RunSettings& settings) { return traces_to(settings, ".json"); }

/// Each image after the first gets a trace of its own, as `run.1.vcd`.
std::filesystem::path numbered(std::filesystem::path trace, int image) {
  return image == 0 ? trace
                    : trace.replace_extension(std::to_string(image) + trace.extension().string());
}

/// With an empty memory, as for the timing engine, the host's stages are left out.
Outcome execute(const Compiled& compiled, const std::string& name, sim::Engine& engine,
                Memory memory, const sim::RunOptions& options) {
  Outcome outcome{{name}, std::move(memory)};
  const auto* model = dynamic_cast<const sim::ModelEngine*>(&engine);
  if (model != nullptr) outcome.activity.emplace();
  int images = 0;
  for (const codegen::Stage& stage : compiled.executable.stages) {
    if (const auto* image = std::get_if<arch::Image>(&stage)) {
      sim::RunOptions own = options;
      std::optional<PartialFile> waveform;
      if (options.trace) own.trace = waveform.emplace(numbered(*options.trace, images++)).path();
      const sim::RunResult result = engine.run(*image, outcome.memory, own);
      if (waveform) waveform->commit();
      if (model != nullptr) {
        append(*outcome.activity, model->activity(), outcome.report.counters.cycles);
      }
      add(outcome.report, result);
      outcome.failure = result.failure;
      if (outcome.failure) break;
    } else if (!outcome.memory.empty()) {
      run_host_stage(std::get<codegen::HostStage>(stage), compiled.executable,
                     compiled.source.function, outcome.memory, options.poll);
    }
  }
  return outcome;
}

std::vector<Outcome> simulate(const Compiled& compiled, std::span<const ir::TensorView> tensors,
                              const RunSettings& settings) {
  const auto memory = [&] {
    return lay_out(compiled.executable, compiled.source.function, tensors);
  };
  const bool uses_rtl = settings.engine == EngineKind::Rtl || settings.engine == EngineKind::Both;
  const bool timeline = settings.profile || traces_timeline(settings);
  // A waveform comes from the RTL where that runs, and a timeline only ever from the model.
  sim::RunOptions options{.poll = settings.poll};
  if (!traces_timeline(settings)) options.trace = settings.trace;
  const sim::RunOptions model_run = uses_rtl ? sim::RunOptions{.poll = settings.poll} : options;
  const sim::ModelOptions model{.max_intervals = timeline ? kMaxIntervals : 0};

  std::vector<Outcome> outcomes;
  if (settings.engine == EngineKind::Timing) {
    outcomes.push_back(
        execute(compiled, "timing", *sim::make_timing_engine(compiled.arch, model), {}, model_run));
  } else if (settings.engine != EngineKind::Rtl || settings.rtl || timeline) {
    outcomes.push_back(execute(compiled, "systemc", *sim::make_systemc_engine(compiled.arch, model),
                               memory(), model_run));
  }
  if (!uses_rtl) return outcomes;

  // Edited RTL may run for ever without hanging.
  if (settings.rtl) options.cycle_limit = 2 * outcomes[0].report.counters.cycles + 10'000;
  std::optional<sim::Activity> activity = outcomes.empty() ? std::nullopt : outcomes[0].activity;
  if (settings.engine == EngineKind::Rtl) outcomes.clear();
  const auto engine = sim::make_rtl_engine(compiled.arch, {.folder = settings.rtl});
  outcomes.push_back(execute(compiled, "rtl", *engine, memory(), options));
  outcomes.back().activity = std::move(activity);
  return outcomes;
}

std::vector<std::string> disagreements(const Compiled& compiled, const Outcome& model,
                                       const Outcome& rtl) {
  std::vector<std::string> lines;
  for (const auto& [name, counter] : counter_fields()) {
    if (model.report.counters.*counter == rtl.report.counters.*counter) continue;
    lines.push_back(fmt::format("the engines differ in {}: systemc counts {}, and rtl {}", name,
                                model.report.counters.*counter, rtl.report.counters.*counter));
  }
  const auto [a, b] = std::ranges::mismatch(model.memory, rtl.memory);
  if (a != model.memory.end()) {
    lines.push_back(fmt::format("the engines differ in {}: systemc has {:#010x}, and rtl {:#010x}",
                                describe_word(compiled.executable, a - model.memory.begin()), *a,
                                *b));
  }
  return lines;
}

std::vector<std::string> faults(const Compiled& compiled, const Outcome& outcome,
                                std::span<const ir::TensorView> inputs,
                                std::optional<Expectation>& expectation) {
  if (outcome.failure) return {*outcome.failure};
  if (!expectation) return {};
  std::vector<Tensor> outputs = copies_of(inputs);
  read_back(compiled.executable, outcome.memory, views_of(outputs));
  std::vector<std::string> lines = expectation->differences(views_of(outputs));
  if (auto stray =
          find_stray_store(compiled.executable, compiled.source.function, outcome.memory)) {
    lines.push_back(std::move(*stray));
  }
  return lines;
}

void check_tensors(const Source& source, std::span<const ir::TensorView> tensors) {
  const std::vector<Parameter> all = parameters(source);
  if (tensors.size() != all.size()) {
    throw UserError("{} takes {} tensors, not {}", source.function.name, all.size(),
                    tensors.size());
  }
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (tensors[at].type == all[at].type && tensors[at].shape == all[at].shape) continue;
    throw UserError("{} must be {}, not {}", all[at].name, describe(all[at].type, all[at].shape),
                    describe(tensors[at].type, tensors[at].shape));
  }
}

Report start_report(const Compiled& compiled) {
  const Source& source = compiled.source;
  Report report{.kernel = source.text ? source.text->path : source.function.name,
                .architecture = arch::headline(compiled.arch),
                .tiles = static_cast<int>(compiled.arch.tiles().size()),
                .bytes_per_cycle = compiled.arch.main_memory().bytes_per_cycle,
                .macs = compiled.executable.macs,
                .compile_seconds = compiled.seconds,
                .kernels = compiled.executable.kernels};
  for (const codegen::Allocation& allocation :
       std::span(compiled.executable.allocations).first(parameters(source).size())) {
    report.parameter_bytes += 4 * (end_of(allocation) - allocation.address);
  }
  return report;
}

std::size_t position(const std::string& what, const std::string& name,
                     const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, normalized(name));
  if (found == names.end()) throw UserError("no {} '{}'; {}", what, name, suggest(name, names));
  return found - names.begin();
}

}  // namespace

Report run(const Compiled& compiled, std::span<const ir::TensorView> tensors,
           const RunSettings& settings) {
  const bool has_data = settings.engine != EngineKind::Timing;
  if (settings.rtl && settings.engine != EngineKind::Rtl && settings.engine != EngineKind::Both) {
    throw UserError("a folder of RTL needs the engine rtl or both");
  }
  if (traces_to(settings, ".fst")) {
    throw UserError("waveforms are written as VCD: name it FILE.vcd, not {}",
                    settings.trace->string());
  }
  if (has_data) check_tensors(compiled.source, tensors);
  if (!is_array(settings.engine)) return run_rendered(compiled.source, tensors, settings);

  const EnergyTable prices = load_energy_table(settings.energy_table);
  // The reference goes first, as it refuses data that indexes outside a buffer.
  std::optional<Expectation> expectation;
  if (has_data && settings.check) expectation.emplace(compiled.source, tensors, settings.poll);
  const std::vector<Outcome> outcomes = simulate(compiled, tensors, settings);

  Report report = start_report(compiled);
  for (const Outcome& outcome : outcomes) {
    report.engines.push_back(outcome.report);
    for (const std::string& line : faults(compiled, outcome, tensors, expectation)) {
      report.failures.push_back(outcome.report.name + ": " + line);
    }
  }
  if (outcomes.size() == 2 && !outcomes[0].failure && !outcomes[1].failure) {
    std::ranges::copy(disagreements(compiled, outcomes[0], outcomes[1]),
                      std::back_inserter(report.failures));
  }
  if (const std::optional<sim::Activity>& activity = outcomes.front().activity) {
    report.energy = estimate_energy(compiled.arch, report.counters(), *activity, prices);
    if (settings.profile) report.profile = to_profile(compiled.arch, *activity);
    if (traces_timeline(settings)) write_file(*settings.trace, to_perfetto(*activity));
  }
  if (expectation) report.check = Verdict::Pass;
  if (!report.failures.empty()) report.check = Verdict::Fail;
  if (has_data) read_back(compiled.executable, outcomes.back().memory, tensors);
  return report;
}

const std::vector<std::string>& engine_names() {
  static const std::vector<std::string> names = {"systemc", "rtl", "both", "timing", "cpu", "cuda"};
  return names;
}

EngineKind parse_engine(const std::string& name) {
  return static_cast<EngineKind>(position("engine", name, engine_names()));
}

mappings::Dataflow parse_dataflow(const std::string& name) {
  return static_cast<mappings::Dataflow>(position("dataflow", name, {"auto", "ws", "os", "is"}));
}

}  // namespace synapse::driver
