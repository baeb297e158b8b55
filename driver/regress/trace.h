#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "arch/architecture.h"
#include "sim/systemc/probe.h"

namespace synapse::regress {

/// The first thing in which the RTL departs from the model.
struct Mismatch {
  sim::Cycles cycle = 0;
  std::optional<arch::Coord> tile;
  std::string signal;
  std::string model;
  std::string rtl;
  std::string origin;  ///< The operation or the address that gave the model its value, if any did.
};

/// As `cycle 212, tile (1,0), result: the model has 0x00000005, and the RTL 0x00000004; origin`.
std::string to_string(const Mismatch& mismatch);

/// What the model did in each cycle, against which the RTL is then checked as it runs.
class Trace {
 public:
  /// Keeps a reference to the architecture.
  explicit Trace(const arch::Architecture& arch) : arch_(&arch) {}

  void record(const sim::StepSnapshot& step);
  void record(sim::Cycles cycle, int position) { commands_.push_back({cycle, position}); }

  /// The RTL's events must come in the order of their cycles.
  std::optional<Mismatch> check(const sim::StepSnapshot& step);
  std::optional<Mismatch> check(sim::Cycles cycle, int position);
  /// The model's first event before `cycle` that the RTL has not shown.
  std::optional<Mismatch> missed_before(sim::Cycles cycle) const;
  bool has_unchecked_commands() const { return next_command_ < commands_.size(); }

 private:
  /// `what` is a step's slot, or a command's position.
  struct Event {
    sim::Cycles cycle = 0;
    int what = 0;
  };

  /// What a tile did in a step, to explain the values that come of it.
  struct Activity {
    arch::Opcode opcode = arch::Opcode::Nop;
    std::array<sim::Word, 3> operands, late_operands;
    std::array<std::optional<sim::Cell>, arch::kStreamPorts> requests;
  };

  /// Of a signal in the step that is being checked. `tile` is a position in `tiles()`.
  std::string origin(std::string_view signal, int port, std::size_t tile) const;

  const arch::Architecture* arch_;
  std::vector<Activity> activities_;  ///< Each step's, tile by tile.
  std::vector<Event> steps_, commands_;
  std::vector<std::uint64_t> values_;  ///< Each step's signals, tile by tile.
  std::size_t next_step_ = 0, next_command_ = 0, next_value_ = 0;
};

}  // namespace synapse::regress
