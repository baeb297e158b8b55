#include "sim/systemc/machine/period_extrapolator.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "sim/systemc/array/stream_spans.h"

namespace synapse::sim::model {
namespace {

using Kind = arch::CommandKind;
using Limits = std::numeric_limits<std::int32_t>;
constexpr std::int64_t kFar = std::int64_t{1} << 50;

}  // namespace

void PeriodExtrapolator::keep_within(Line line, std::int64_t low, std::int64_t high) {
  if (line.slope == 0) return;
  const std::int64_t room = (line.slope > 0 ? high : low) - line.value;
  periods_ = std::min<std::uint64_t>(periods_, room / line.slope);
}

void PeriodExtrapolator::keep_sign(Line line) {
  keep_within(line, line.value < 0 ? -kFar : 0, line.value < 0 ? -1 : kFar);
}

void PeriodExtrapolator::keep_order(Line x, Line y) {
  keep_within(x, Limits::min(), Limits::max());
  keep_within(y, Limits::min(), Limits::max());
  keep_sign(x - y);
}

void PeriodExtrapolator::keep_fixed(int first_register, int count) {
  for (int i = 0; i < count; ++i) {
    if (slopes_[first_register + i] != 0) abandon();
  }
}

PeriodExtrapolator::Line PeriodExtrapolator::first_operand(const arch::Command& command,
                                                           const Registers& registers) const {
  return {registers[command.a], slopes_[command.a]};
}

PeriodExtrapolator::Line PeriodExtrapolator::second_operand(const arch::Command& command,
                                                            const Registers& registers) const {
  return {static_cast<std::int32_t>(std::int64_t{registers[command.b]} + command.immediate),
          slopes_[command.b]};
}

void PeriodExtrapolator::follow_arithmetic(const arch::Command& command,
                                           const Registers& registers) {
  const std::int64_t slope = result_slope(command.kind, first_operand(command, registers),
                                          second_operand(command, registers));
  if (command.result != arch::reg::kZero) slopes_[command.result] = slope;
}

std::int64_t PeriodExtrapolator::result_slope(Kind kind, Line x, Line y) {
  if (x.slope == 0 && y.slope == 0) return 0;
  switch (kind) {
    case Kind::Add:
      return x.slope + y.slope;
    case Kind::Sub:
      return x.slope - y.slope;
    case Kind::Mul:
      if (x.slope != 0 && y.slope != 0) abandon();
      return x.slope != 0 ? x.slope * y.value : y.slope * x.value;
    case Kind::Div:
      return quotient_slope(x, y);
    case Kind::And:
      return y.slope == 0 ? masked_slope(x, y) : masked_slope(y, x);
    case Kind::Min:
    case Kind::Max:
      keep_order(x, y);
      return (x.value < y.value) == (kind == Kind::Min) ? x.slope : y.slope;
    case Kind::Equal:
      keep_order(y, x);
      [[fallthrough]];
    default:
      keep_order(x, y);
      return 0;
  }
}

std::int64_t PeriodExtrapolator::quotient_slope(Line x, Line y) {
  if (y.slope != 0) abandon();
  if (y.value < 1) return 0;
  keep_within(x, Limits::min(), Limits::max());
  if (x.slope % y.value == 0) return x.slope / y.value;
  keep_within({(x.value % y.value + y.value) % y.value, x.slope}, 0, y.value - 1);
  return 0;
}

// The mask is all zeros or all ones above its low bits, which the slope must leave alone.
std::int64_t PeriodExtrapolator::masked_slope(Line x, Line y) {
  const auto low_bits = static_cast<std::uint64_t>(y.value < 0 ? ~y.value : y.value);
  if (y.slope != 0 || x.slope % static_cast<std::int64_t>(std::bit_ceil(low_bits + 1)) != 0) {
    abandon();
  }
  return y.value < 0 ? x.slope : 0;
}

void PeriodExtrapolator::follow_branch(const arch::Command& command, const Registers& registers) {
  if (command.kind == Kind::Loop) {
    keep_fixed(command.a);
  } else {
    result_slope(Kind::Equal, first_operand(command, registers), {});
  }
}

void PeriodExtrapolator::follow_wait(const arch::Command& command, const Registers& registers,
                                     bool complete) {
  const Line ticket = second_operand(command, registers);
  keep_within(ticket, Limits::min(), Limits::max());
  if (complete ? ticket.slope > ticket_slope_ : ticket.slope != ticket_slope_) abandon();
}

void PeriodExtrapolator::follow_transfer(const arch::Command& command, const Transfer& transfer,
                                         std::span<const std::int64_t> borders) {
  using namespace arch::reg;
  for (int number : {kDmaLength, kDmaLocalStep, kDmaLog2Banks}) keep_fixed(number);
  keep_fixed(kDmaExtent, arch::kDmaLevels);
  if (transfer.kind != TransferKind::Fill && !transfer.empty()) {
    keep_fixed(kDmaMainStride, arch::kDmaLevels);
    if (transfer.kind == TransferKind::Configure) keep_fixed(kDmaMainAddress);
    const auto [low, high] = transfer.range(transfer.main);
    for (const std::int64_t word : borders) {
      const std::int64_t border = word * parts_in_word(transfer.group.element);
      keep_sign({low - border, slopes_[kDmaMainAddress]});
      keep_sign({high - border, slopes_[kDmaMainAddress]});
    }
  }
  if (command.result != kZero) slopes_[command.result] = ticket_slope_;
}

void PeriodExtrapolator::keep_banks(const Transfer& transfer) {
  using namespace arch::reg;
  keep_fixed(kDmaFirstBank);
  keep_fixed(kDmaLocalStride, arch::kDmaLevels);
  if (slopes_[kDmaLocalAddress] % (1 << transfer.group.log2_size) != 0) abandon();
}

void PeriodExtrapolator::follow_launch(const Launch& launch, const ArrayProgram& program) {
  namespace reg = arch::reg;
  keep_fixed(reg::kLaunchIi, reg::kLaunchParameter1 - reg::kLaunchIi);
  const auto slope = [&](const arch::LoopFunction& function) {
    return function.parameter == 0 ? 0 : slopes_[reg::parameter(function.parameter)];
  };
  const LevelValues bounds = counter_bounds(launch);
  for (const Stream& stream : program.streams) {
    if (stream.counts) continue;
    const arch::StreamDescriptor& descriptor = stream.descriptor;
    if (slope(descriptor.address) % (1 << descriptor.banks.log2_size) != 0) abandon();
    if (stream.meets_float_sums && slope(descriptor.address) != 0) abandon();
    for (int number = 0; number < arch::kStreamRanges; ++number) {
      const arch::StreamRange& range = descriptor.ranges[number];
      if (slope(range.value) == 0 || stream.chooses_update(number)) continue;
      const RangeBounds room =
          program.shares_contexts ? RangeBounds{} : bound_range(range, launch, bounds);
      keep_within({0, slope(range.value)}, -std::int64_t{room.room_below}, room.room_above);
    }
  }
}

}  // namespace synapse::sim::model
