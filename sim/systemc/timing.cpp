#include <algorithm>

#include "sim/systemc/array/access_analysis.h"
#include "sim/systemc/machine/steady_state.h"
#include "sim/systemc/model.h"
#include "support/error.h"

namespace synapse::sim {
namespace model {
namespace {

/// Holds no value but the image's own commands and packets.
class TimingDatapath : public Datapath {
 public:
  TimingDatapath(const arch::Architecture& arch, const arch::Image& image, RunContext& context)
      : image_(image),
        context_(context),
        packets_begin_(image.packets_address),
        packets_end_(packets_begin_ + std::ssize(image.packets)),
        configuration_(arch),
        analyzer_(arch) {}

  ConfigurationMemory& configuration() { return configuration_; }
  /// The addresses in main memory at which a transfer's meaning changes.
  std::vector<std::int64_t> borders() const {
    return {0, packets_begin_, packets_end_, static_cast<std::int64_t>(image_.memory_words)};
  }

  void submit(const ScheduledTransfer& transfer) override {
    const auto [low, high] = transfer.main_words();
    if (transfer.kind == TransferKind::Store && !transfer.is_listed && low < packets_end_ &&
        high >= packets_begin_) {
      packets_intact_ = false;
    }
    if (transfer.kind != TransferKind::Configure) return;
    if (!packets_intact_ || low < packets_begin_ || high >= packets_end_) {
      throw DependsOnData("a configure command reads other words than the image's packets");
    }
    configure(transfer);
  }
  void advance(Cycles /*cycle*/) override {}
  std::span<const arch::Command> commands() const override { return image_.commands; }
  void clear_configuration() override { configuration_.clear(); }

  LaunchOutcome run_launch(const Launch& launch) override {
    ++context_.launches.timed;
    const std::shared_ptr<const ArrayProgram> program =
        configuration_.program(launch.ii, launch.cleared);
    if (program->exits) throw DependsOnData("a loop ends where its data says");
    context_.spend(8 * program->streams.size());
    return {program, analyzer_.cost(program, launch, context_)};
  }

 private:
  void configure(const ScheduledTransfer& transfer) {
    std::vector<std::uint32_t> packets(std::size_t{transfer.beats()} * arch::kPacketWords);
    for (std::uint64_t run = 0; run < transfer.runs(); ++run) {
      const std::int64_t first = transfer.address(transfer.main, run, 0) - packets_begin_;
      std::copy_n(image_.packets.begin() + first, transfer.length, packets.begin());
      configuration_.write(packets);
      context_.spend(packets.size());
    }
  }

  const arch::Image& image_;
  RunContext& context_;
  std::int64_t packets_begin_;
  std::int64_t packets_end_;
  bool packets_intact_ = true;
  ConfigurationMemory configuration_;
  AccessAnalyzer analyzer_;
};

RunResult time_image(const arch::Architecture& arch, const arch::Image& image, RunContext& context,
                     Activity& activity) {
  context.memory_words = image.memory_words;
  TimingDatapath datapath(arch, image, context);
  SteadyStateSkipper skipper(arch, datapath.configuration(), context, datapath.borders());
  Sequencer sequencer(arch, datapath, context, &skipper);
  RunResult result = sequencer.run(image.commands_address, image.commands.size());
  activity = sequencer.timeline().activity();
  return result;
}

class TimingEngine : public ModelEngine {
 public:
  TimingEngine(arch::Architecture arch, std::size_t max_intervals)
      : arch_(std::move(arch)), max_intervals_(max_intervals) {}

  RunResult run(const arch::Image& image, std::span<std::uint32_t> /*memory*/,
                const RunOptions& options) override {
    if (options.trace) {
      throw UserError("the timing engine has no values for a waveform: use --engine systemc");
    }
    context_ = {.model = {.max_intervals = max_intervals_}, .run = options};
    return time_image(arch_, image, context_, activity_);
  }
  LaunchCounts launch_counts() const override { return context_.launches; }
  const Activity& activity() const override { return activity_; }

 private:
  arch::Architecture arch_;
  std::size_t max_intervals_;
  RunContext context_;
  Activity activity_;
};

}  // namespace
}  // namespace model

std::unique_ptr<ModelEngine> make_timing_engine(const arch::Architecture& arch,
                                                const ModelOptions& options) {
  return std::make_unique<model::TimingEngine>(arch, options.max_intervals);
}

std::optional<Cycles> count_cycles(const arch::Image& image, const arch::Architecture& arch,
                                   Cycles cycle_limit) {
  if (image.commands.empty() || std::ssize(image.commands) > arch.program_capacity())
    return std::nullopt;
  model::RunContext context{.run = {.cycle_limit = cycle_limit}};
  Activity activity;
  try {
    const RunResult result = model::time_image(arch, image, context, activity);
    return result.failure ? std::nullopt : std::optional(result.counters.cycles);
  } catch (const DependsOnData&) {
    return std::nullopt;
  }
}

}  // namespace synapse::sim
