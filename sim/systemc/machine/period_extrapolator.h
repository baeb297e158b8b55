#pragma once

#include <cstdint>
#include <span>

#include "sim/systemc/machine/sequencer.h"

namespace synapse::sim::model {

/// Follows one period of a sequencer loop, given how much each register grows from one period to
/// the next, and finds for how many more periods every command would take the same cycles.
class PeriodExtrapolator {
 public:
  PeriodExtrapolator(const Registers& slopes, std::int32_t ticket_slope)
      : slopes_(slopes), ticket_slope_(ticket_slope) {}

  const Registers& slopes() const { return slopes_; }
  std::int32_t ticket_slope() const { return ticket_slope_; }
  std::uint64_t periods() const { return periods_; }
  void abandon() { periods_ = 0; }

  /// Each takes the registers as they are before the command.
  void follow_arithmetic(const arch::Command& command, const Registers& registers);
  void follow_branch(const arch::Command& command, const Registers& registers);
  void follow_wait(const arch::Command& command, const Registers& registers, bool complete);
  /// The transfer must stay on its side of each of the `borders` in main memory.
  void follow_transfer(const arch::Command& command, const Transfer& transfer,
                       std::span<const std::int64_t> borders);
  /// The transfer must meet the same banks in the same cycles.
  void keep_banks(const Transfer& transfer);
  void follow_launch(const Launch& launch, const ArrayProgram& program);

 private:
  struct Line {
    std::int64_t value = 0;
    std::int64_t slope = 0;
    Line operator-(Line other) const { return {value - other.value, slope - other.slope}; }
  };

  Line first_operand(const arch::Command& command, const Registers& registers) const;
  Line second_operand(const arch::Command& command, const Registers& registers) const;
  std::int64_t result_slope(arch::CommandKind kind, Line x, Line y);
  std::int64_t quotient_slope(Line x, Line y);
  std::int64_t masked_slope(Line x, Line y);
  /// Each of these lowers `periods_`.
  void keep_within(Line line, std::int64_t low, std::int64_t high);
  void keep_sign(Line line);
  void keep_order(Line x, Line y);
  void keep_fixed(int first_register, int count = 1);

  Registers slopes_;
  std::int32_t ticket_slope_;
  std::uint64_t periods_ = ~std::uint64_t{0};
};

}  // namespace synapse::sim::model
