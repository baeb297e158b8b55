#include "driver/regress/lockstep.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "driver/regress/image_writer.h"
#include "rtl/ports.h"
#include "sim/systemc/model.h"
#include "sim/verilator/engine.h"
#include "support/error.h"
#include "support/temporary_folder.h"

namespace synapse::regress {
namespace {

using Memory = std::vector<std::uint32_t>;

constexpr sim::Cycles kWaveformBefore = 64;
constexpr sim::Cycles kWaveformAfter = 16;

arch::Architecture with_main_memory(const arch::Architecture& arch, arch::MainMemory main_memory) {
  arch::Description description = arch.description();
  description.main_memory = main_memory;
  return arch::Architecture(description);
}

/// Takes RTL that powered up at random, and perhaps was reset in mid-run, to where a new model
/// starts. Only the scratchpad is given a value: all else must follow from the reset alone.
std::optional<std::string> prepare(sim::Engine& rtl, const arch::Architecture& arch,
                                   const Case& test) {
  if (test.reset_after != 0) {
    Memory memory = test.stimulus.memory;
    rtl.run(test.stimulus.image, memory, {.cycle_limit = test.reset_after});
  }
  const int capacity = arch.banks() * arch.bank_rows();
  ImageWriter writer(arch, {});
  writer.transfer(arch::CommandKind::Fill, 0, 0, capacity);
  writer.emit(arch::CommandKind::Halt);
  Stimulus zeroing = writer.finish();
  const sim::Cycles limit = capacity + 2 * test.main_memory.latency + 1000;
  return rtl.run(zeroing.image, zeroing.memory, {.cycle_limit = limit}).failure;
}

std::optional<Mismatch> compare_results(const Comparison& expected, const sim::Counters& counters,
                                        const Memory& memory) {
  using Words = std::array<std::uint64_t, rtl::kCounterNames.size()>;
  const sim::Cycles last = expected.model.counters.cycles - 1;
  const auto wanted = std::bit_cast<Words>(expected.model.counters);
  const auto got = std::bit_cast<Words>(counters);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == got[i]) continue;
    return Mismatch{last,
                    {},
                    fmt::format("counter {}", rtl::kCounterNames[i]),
                    std::to_string(wanted[i]),
                    std::to_string(got[i])};
  }
  const auto [model, other] = std::ranges::mismatch(expected.memory, memory);
  if (other == memory.end()) return std::nullopt;
  return Mismatch{last,
                  {},
                  fmt::format("word {} of main memory", other - memory.begin()),
                  fmt::format("{:#010x}", *model),
                  fmt::format("{:#010x}", *other)};
}

std::string quoted_ending(const sim::RunResult& result) {
  return result.failure ? fmt::format("'{}'", *result.failure) : "a halt";
}

/// Nothing where the cycles depend on data.
std::optional<sim::RunResult> run_timing(const arch::Architecture& arch, const arch::Image& image,
                                         const sim::RunOptions& options) try {
  return sim::make_timing_engine(arch)->run(image, {}, options);
} catch (const sim::DependsOnData&) {
  return std::nullopt;
}

/// The batch path and the timing engine, against a step model that the RTL has agreed with.
void compare_fast_models(const arch::Architecture& arch, const Stimulus& stimulus,
                         const sim::RunOptions& options, Comparison& result) {
  const auto compare = [&](const char* engine, const sim::RunResult& run, const Memory& memory) {
    if (result.mismatch) return;
    result.mismatch =
        run.failure ? Mismatch{run.counters.cycles, {}, "ending", "a halt", quoted_ending(run)}
                    : compare_results(result, run.counters, memory);
    if (result.mismatch) result.mismatch->rtl.insert(0, fmt::format("agrees, but {} has ", engine));
  };
  Memory memory = stimulus.memory;
  compare("the batch path", sim::make_systemc_engine(arch)->run(stimulus.image, memory, options),
          memory);
  const std::optional<sim::RunResult> timed = run_timing(arch, stimulus.image, options);
  if (timed) compare("the timing engine", *timed, result.memory);
  result.timed = timed.has_value();
}

/// What both engines say of one way to end. Anything else, such as an assertion, stays whole.
std::string ending(const sim::RunResult& result) {
  const std::string text = result.failure.value_or("halt");
  for (const char* cause :
       {"waits for", "outside main memory", "no halt", "no open loop", "more than", "unknown"}) {
    if (text.find(cause) < text.find(", in cycle")) return cause;
  }
  return text;
}

/// The model sees a beat outside main memory when its transfer is issued, and the RTL later.
bool stops_early(const sim::RunResult& model) { return ending(model) == "outside main memory"; }

}  // namespace

Lockstep::Lockstep(arch::Architecture arch, sim::BuildOptions build, std::function<void()> poll)
    : arch_(std::move(arch)),
      build_options_(std::move(build)),
      build_(sim::load_build(arch_, build_options_)),
      poll_(std::move(poll)),
      coverage_(arch_) {
  // Random bits at power-up would count as toggles.
  if (build_options_.coverage) counting_machine_.reset(build_(0));
}

Coverage Lockstep::coverage() {
  Coverage total = coverage_.bins();
  if (counting_machine_) {
    const TemporaryFolder folder;
    const std::filesystem::path file = folder.path() / "coverage.dat";
    counting_machine_->write_coverage(file.c_str());
    add_verilator_counts(total, file);
  }
  return total;
}

Comparison Lockstep::compare(const Case& test, sim::Cycles cycle_limit) {
  const arch::Architecture arch = with_main_memory(arch_, test.main_memory);
  const sim::RunOptions options{.cycle_limit = cycle_limit, .poll = poll_};
  Trace trace(arch);
  const sim::ModelOptions probes{
      .probe = [&](const sim::StepSnapshot& step) { trace.record(step); },
      .command_probe = [&](sim::Cycles cycle, int position) { trace.record(cycle, position); }};
  Comparison result{.memory = test.stimulus.memory};
  result.model =
      sim::make_systemc_engine(arch, probes)->run(test.stimulus.image, result.memory, options);
  if (result.model.failure && result.model.counters.cycles >= cycle_limit) return result;

  result.mismatch = run_rtl(arch, test, trace, result);
  if (!result.mismatch && !result.model.failure) {
    compare_fast_models(arch, test.stimulus, options, result);
  }
  return result;
}

std::optional<Mismatch> Lockstep::run_rtl(const arch::Architecture& arch, const Case& test,
                                          Trace& trace, const Comparison& expected) {
  const arch::Image& image = test.stimulus.image;
  bool comparing = false;
  const auto check = [&](const auto&... event) {
    if (!comparing || (stops_early(expected.model) && !trace.has_unchecked_commands())) return;
    if (std::optional<Mismatch> mismatch = trace.check(event...)) throw std::move(*mismatch);
  };
  sim::RtlOptions options{.probe = check};
  options.power_up = [&] {
    return counting_machine_ ? counting_machine_
                             : std::shared_ptr<sim::Bridge>(build_(test.power_up_seed));
  };
  options.command_probe = [&](sim::Cycles cycle, int position) {
    check(cycle, position);
    if (comparing && position >= 0 && position < std::ssize(image.commands)) {
      coverage_.command(image.commands[position].kind);
    }
  };
  options.control_probe = [&](const arch::Tile& tile, std::span<const std::uint32_t> bits) {
    if (comparing) coverage_.control_word(arch, tile, bits);
  };
  const auto rtl = sim::make_rtl_engine(arch, options);
  if (std::optional<std::string> failure = prepare(*rtl, arch, test)) {
    return Mismatch{0, {}, "zeroing the scratchpad", "a halt", fmt::format("'{}'", *failure)};
  }

  comparing = true;
  Memory memory = test.stimulus.memory;
  sim::RunResult result;
  try {
    const sim::Cycles limit = 2 * expected.model.counters.cycles + 10'000;
    result = rtl->run(image, memory, {.cycle_limit = limit, .poll = poll_});
  } catch (Mismatch& mismatch) {
    return std::move(mismatch);
  }
  coverage_.run(result);

  if (auto missed = trace.missed_before(result.counters.cycles);
      missed && !stops_early(expected.model)) {
    if (result.failure) missed->rtl += ", and later stops with " + quoted_ending(result);
    return missed;
  }
  if (ending(result) != ending(expected.model)) {
    return Mismatch{
        result.counters.cycles, {}, "ending", quoted_ending(expected.model), quoted_ending(result)};
  }
  if (trace.has_unchecked_commands()) {
    std::optional<Mismatch> missed = trace.missed_before(std::numeric_limits<sim::Cycles>::max());
    if (missed) missed->rtl += ", as it has ended with " + quoted_ending(result);
    return missed;
  }
  return result.failure ? std::nullopt : compare_results(expected, result.counters, memory);
}

void Lockstep::write_waveform(const Case& test, sim::Cycles cycle,
                              const std::filesystem::path& file) const {
  const arch::Architecture arch = with_main_memory(arch_, test.main_memory);
  sim::MakeBridge* build =
      sim::load_build(arch, {.folder = build_options_.folder, .optimize = false, .waveform = true});
  sim::RtlOptions options{.trace_from = cycle - std::min(cycle, kWaveformBefore)};
  options.power_up = [&] { return std::shared_ptr<sim::Bridge>(build(test.power_up_seed)); };
  const auto rtl = sim::make_rtl_engine(arch, options);
  prepare(*rtl, arch, test);
  Memory memory = test.stimulus.memory;
  rtl->run(test.stimulus.image, memory, {file, cycle + kWaveformAfter, poll_});
}

}  // namespace synapse::regress
