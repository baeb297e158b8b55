#include "sim/verilator/engine.h"

#include <chrono>
#include <cstring>
#include <vector>

#include "rtl/design.h"
#include "rtl/ports.h"
#include "sim/verilator/build.h"
#include "sim/verilator/main_memory.h"
#include "sim/verilator/tile_probe.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::sim {
namespace {

using Failure = std::optional<std::string>;

constexpr Cycles kPollInterval = 256;
/// Sound RTL is never quiet for longer than a step's rounds, of which each port needs at most one.
constexpr Cycles kQuietMargin = 100;

std::string explain(rtl::Status status) {
  switch (status) {
    case rtl::Status::Hang:
      return "hang: it waits for a transfer that was never issued";
    case rtl::Status::UnknownCommand:
      return "fault: the command is unknown";
    case rtl::Status::PastTheEnd:
      return "fault: the program ran past its last command with no halt";
    case rtl::Status::TooManyLoops:
      return fmt::format("fault: more than {} loops are open", arch::kSequencerLoops);
    case rtl::Status::NoOpenLoop:
      return "fault: an end_loop with no open loop";
    default:
      return fmt::format("fault: status_o is {}", static_cast<int>(status));
  }
}

class RtlEngine : public Engine {
 public:
  RtlEngine(arch::Architecture arch, RtlOptions options)
      : arch_(std::move(arch)), options_(std::move(options)) {
    if (options_.folder) rtl::require_same_hardware(arch_, *options_.folder);
  }

  RunResult run(const arch::Image& image, std::span<std::uint32_t> memory,
                const RunOptions& options) override {
    if (image.commands.empty() || std::ssize(image.commands) > arch_.program_capacity()) {
      throw UserError("the image has {} commands, and the sequencer takes from 1 to {}",
                      image.commands.size(), arch_.program_capacity());
    }
    arch::place_in_memory(image, memory);
    if (options.trace) write_file(*options.trace, "");
    if (!bridge_ || (options.trace && !has_waveform_)) power_up(options.trace.has_value());

    const auto start = std::chrono::steady_clock::now();
    cycle_ = 0;
    Failure failure = needs_reset_ ? reset() : std::nullopt;
    needs_reset_ = true;
    if (!failure) failure = simulate(image, memory, options);
    needs_reset_ = failure.has_value();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

    bridge_->close_waveform();
    RunResult result{.counters = counters(), .seconds = elapsed.count()};
    if (failure) result.failure = fmt::format("{}, in cycle {} {}", *failure, cycle_, where(image));
    if (stopped_) bridge_.reset();
    return result;
  }

 private:
  void power_up(bool waveform) {
    if (options_.power_up) {
      bridge_ = options_.power_up();
    } else {
      bridge_.reset(load_build(arch_, {.folder = options_.folder, .waveform = waveform})(0));
    }
    pins_ = bridge_->pins();
    has_waveform_ = waveform || options_.power_up;
    needs_reset_ = true;
    stopped_ = false;
    probes_.clear();
    if (!options_.probe) return;
    probes_.reserve(arch_.tiles().size());
    for (const arch::Tile& tile : arch_.tiles()) probes_.emplace_back(*bridge_, arch_, tile);
  }

  /// A simulation that stopped inside a cycle cannot go on.
  Failure tick() {
    const char* reason = bridge_->tick();
    stopped_ = reason != nullptr;
    return stopped_ ? Failure(reason) : std::nullopt;
  }

  Failure reset() {
    bridge_->close_waveform();
    *pins_.rst_n = *pins_.start = *pins_.mem_ready = *pins_.mem_answer = 0;
    Failure failure = tick();
    *pins_.rst_n = 1;
    return failure;
  }

  Failure simulate(const arch::Image& image, std::span<std::uint32_t> memory,
                   const RunOptions& options) {
    MainMemoryPort main_memory(arch_.main_memory(), memory, pins_);
    *pins_.boot_address = image.commands_address;
    *pins_.command_count = image.commands.size();
    const Cycles quiet_limit = arch_.tiles().size() * arch::kStreamPorts + kQuietMargin;
    for (Cycles quiet = 0; cycle_ == 0 || status() == rtl::Status::Running; ++cycle_) {
      if (cycle_ >= options.cycle_limit) return "hang: the run reached its limit of cycles";
      if (cycle_ % kPollInterval == 0 && options.poll) options.poll();
      if (cycle_ == options_.trace_from && options.trace) {
        bridge_->open_waveform(options.trace->c_str(), cycle_);
      }
      quiet = *pins_.executes == 0 && *pins_.step == 0 && main_memory.idle() ? quiet + 1 : 0;
      if (quiet > quiet_limit) return "hang: no command, step or transfer makes progress";
      if (Failure fault = main_memory.serve(cycle_)) return "fault: " + *fault;
      if (*pins_.executes != 0) note_command(image);
      *pins_.start = cycle_ == 0 ? 1 : 0;
      if (Failure failure = options_.probe && *pins_.step != 0 ? probed_step() : tick()) {
        return failure;
      }
    }
    return status() == rtl::Status::Halted ? std::nullopt : Failure(explain(status()));
  }

  void note_command(const arch::Image& image) {
    const std::uint32_t position = *pins_.position;
    if (position < image.commands.size() &&
        image.commands[position].kind == arch::CommandKind::Launch) {
      waves_begun_ = 0;
    }
    if (options_.command_probe) options_.command_probe(cycle_, static_cast<int>(position));
  }

  Failure probed_step() {
    const int slot = *pins_.slot;
    snapshots_.clear();
    for (TileProbe& probe : probes_) snapshots_.push_back(probe.read_step());
    for (std::size_t i = 0; i < probes_.size() && options_.control_probe; ++i) {
      options_.control_probe(arch_.tiles()[i], probes_[i].control_word());
    }
    if (Failure failure = tick()) return failure;
    for (std::size_t i = 0; i < probes_.size(); ++i) probes_[i].read_requests(snapshots_[i]);
    if (slot == 0) ++waves_begun_;
    options_.probe({cycle_, waves_begun_ - 1, slot, snapshots_});
    return std::nullopt;
  }

  rtl::Status status() const { return static_cast<rtl::Status>(*pins_.status); }

  Counters counters() const {
    static_assert(sizeof(Counters) == rtl::kCounterNames.size() * sizeof(std::uint64_t));
    Counters counters;
    std::memcpy(static_cast<void*>(&counters), pins_.counters, sizeof counters);
    return counters;
  }

  std::string where(const arch::Image& image) const {
    const std::uint32_t position = *pins_.position;
    if (position >= image.commands.size()) return fmt::format("at position {}", position);
    return fmt::format("at command {} ({})", position, to_string(image.commands[position]));
  }

  arch::Architecture arch_;
  RtlOptions options_;
  std::shared_ptr<Bridge> bridge_;
  Pins pins_{};
  std::vector<TileProbe> probes_;
  std::vector<TileSnapshot> snapshots_;
  Cycles cycle_ = 0;
  std::uint64_t waves_begun_ = 0;
  bool has_waveform_ = false;
  bool needs_reset_ = true;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_rtl_engine(const arch::Architecture& arch, RtlOptions options) {
  return std::make_unique<RtlEngine>(arch, std::move(options));
}

}  // namespace synapse::sim
