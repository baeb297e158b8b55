#include "driver/regress/trace.h"

#include <fmt/format.h>

#include <algorithm>

#include "arch/encoding.h"

namespace synapse::regress {
namespace {

constexpr std::uint64_t kPredicate = std::uint64_t{1} << 32;
constexpr std::uint64_t kRequest = std::uint64_t{1} << 63;

struct Signal {
  const char* name;
  int port;  ///< Negative where there is only one.
  std::uint64_t value;
  bool is_request = false;
};

/// Causes come before their effects, so that the first signal to differ is nearest the fault.
template <typename Visit>
void for_each_signal(const arch::Architecture& arch, const sim::TileSnapshot& tile, Visit visit) {
  const auto word = [&](const char* name, int port, sim::Word word) {
    visit(Signal{name, port, word.value | (word.predicate ? kPredicate : 0)});
  };
  for (int port = 0; port < arch::kLoadPorts; ++port) word("loaded", port, tile.loaded[port]);
  word("stationary", -1, tile.stationary);
  word("shadow", -1, tile.shadow);
  word("quotient", -1, tile.quotient);
  for (int index = 0; index < std::ssize(tile.delayed); ++index) {
    word("delayed", index, tile.delayed[index]);
  }
  word("result", -1, tile.result);
  word("stored", -1, tile.stored);
  for (int port = 0; port < std::ssize(tile.outputs); ++port) {
    word("output", port, tile.outputs[port]);
  }
  for (int port = 0; port < arch::kStreamPorts; ++port) {
    std::uint64_t value = 0;
    if (const std::optional<sim::Cell>& cell = tile.requests[port]) {
      // The RTL does not tell the rows past the end apart.
      value = kRequest | static_cast<std::uint64_t>(cell->bank) << 32 |
              std::min<std::uint32_t>(cell->row, arch.bank_rows());
    }
    visit(Signal{"request", port, value, true});
  }
}

std::string show(const Signal& signal, std::uint64_t value) {
  const auto low = static_cast<std::uint32_t>(value);
  if (!signal.is_request) return fmt::format("{:#010x} ({})", low, (value & kPredicate) != 0);
  return value == 0 ? "none" : fmt::format("bank {} row {}", (value & ~kRequest) >> 32, low);
}

}  // namespace

std::string to_string(const Mismatch& mismatch) {
  const std::string tile =
      mismatch.tile ? fmt::format("tile ({},{}), ", mismatch.tile->x, mismatch.tile->y) : "";
  return fmt::format("cycle {}, {}{}: the model has {}, and the RTL {}{}{}", mismatch.cycle, tile,
                     mismatch.signal, mismatch.model, mismatch.rtl,
                     mismatch.origin.empty() ? "" : "; ", mismatch.origin);
}

void Trace::record(const sim::StepSnapshot& step) {
  steps_.push_back({step.cycle, step.slot});
  for (const sim::TileSnapshot& tile : step.tiles) {
    for_each_signal(*arch_, tile, [&](const Signal& signal) { values_.push_back(signal.value); });
    activities_.push_back({tile.opcode, tile.operands, tile.late_operands, tile.requests});
  }
}

std::string Trace::origin(std::string_view signal, int port, std::size_t tile) const {
  const auto earlier = [&](std::size_t steps) {
    return steps < next_step_ ? activities_[(next_step_ - 1 - steps) * arch_->tiles().size() + tile]
                              : Activity{};
  };
  if (signal == "loaded") {
    const std::optional<sim::Cell> cell = earlier(arch_->load_latency()).requests[port];
    return cell ? fmt::format("it is read from bank {} row {}", cell->bank, cell->row) : "";
  }
  using Kind = arch::Source::Kind;
  arch::Source source;
  if (signal == "result") source = {Kind::Result};
  if (signal == "quotient") source = {Kind::Quotient};
  if (signal == "delayed") source = {Kind::Delayed, port};
  const int age = arch::result_latency(*arch_, source) - 1;
  Activity unit = earlier(age);
  const arch::Operation& operation = arch_->operation(unit.opcode);
  if (operation.operands == 0 || arch::result_source(*arch_, unit.opcode) != source) return "";
  if (const int delay = arch_->operand_delay(unit.opcode, 0); delay > 0) {
    unit.operands = earlier(age - delay).late_operands;
  }
  std::vector<std::string> operands;
  for (const sim::Word& word : std::span(unit.operands).first(operation.operands)) {
    operands.push_back(fmt::format("{:#010x} ({})", word.value, word.predicate));
  }
  return fmt::format("it is the {} of {}", operation.name, fmt::join(operands, ", "));
}

std::optional<Mismatch> Trace::check(const sim::StepSnapshot& step) {
  std::optional<Mismatch> mismatch = missed_before(step.cycle);
  if (mismatch) return mismatch;
  const bool expected = next_step_ < steps_.size() && steps_[next_step_].cycle == step.cycle;
  if (!expected || steps_[next_step_].what != step.slot) {
    return Mismatch{.cycle = step.cycle,
                    .signal = "step",
                    .model = expected ? fmt::format("slot {}", steps_[next_step_].what) : "none",
                    .rtl = fmt::format("slot {}", step.slot)};
  }
  ++next_step_;
  for (const sim::TileSnapshot& tile : step.tiles) {
    for_each_signal(*arch_, tile, [&](const Signal& signal) {
      const std::uint64_t wanted = values_[next_value_++];
      if (mismatch || wanted == signal.value) return;
      mismatch = {step.cycle,
                  arch_->tile(tile.id).at,
                  signal.port < 0 ? signal.name : fmt::format("{} {}", signal.name, signal.port),
                  show(signal, wanted),
                  show(signal, signal.value),
                  origin(signal.name, signal.port, &tile - step.tiles.data())};
    });
  }
  return mismatch;
}

std::optional<Mismatch> Trace::check(sim::Cycles cycle, int position) {
  if (std::optional<Mismatch> missed = missed_before(cycle)) return missed;
  const bool expected = has_unchecked_commands() && commands_[next_command_].cycle == cycle;
  if (!expected || commands_[next_command_].what != position) {
    return Mismatch{.cycle = cycle,
                    .signal = "command",
                    .model = expected ? std::to_string(commands_[next_command_].what) : "none",
                    .rtl = std::to_string(position)};
  }
  ++next_command_;
  return std::nullopt;
}

std::optional<Mismatch> Trace::missed_before(sim::Cycles cycle) const {
  std::optional<Mismatch> first;
  if (next_step_ < steps_.size() && steps_[next_step_].cycle < cycle) {
    cycle = steps_[next_step_].cycle;
    first = {cycle, {}, "step", fmt::format("slot {}", steps_[next_step_].what), "none"};
  }
  if (has_unchecked_commands() && commands_[next_command_].cycle < cycle) {
    const Event& command = commands_[next_command_];
    first = {command.cycle, {}, "command", std::to_string(command.what), "none"};
  }
  return first;
}

}  // namespace synapse::regress
