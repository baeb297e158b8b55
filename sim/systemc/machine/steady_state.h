#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/systemc/machine/period_extrapolator.h"

namespace synapse::sim::model {

/// Skips iterations of sequencer loops that provably take the same cycles as the last ones.
///
/// One period of a loop shows how its registers grow. The next is followed by a
/// `PeriodExtrapolator`. If it ends with the same growth, configuration and outlook, then the
/// periods that the extrapolator allows repeat it. The last of them still runs: the drifts of outer
/// loops are bound by linear conditions, so they need to see only the first and the last.
class SteadyStateSkipper : public SequencerObserver {
 public:
  /// Keeps references to all but the borders, which are those of
  /// `PeriodExtrapolator::follow_transfer`.
  SteadyStateSkipper(const arch::Architecture& arch, ConfigurationMemory& configuration,
                     const RunContext& context, std::vector<std::int64_t> borders)
      : arch_(&arch),
        configuration_(&configuration),
        context_(&context),
        borders_(std::move(borders)) {}

  void before_command(Sequencer& sequencer, const arch::Command& command) override;
  void after_command(Sequencer& sequencer, const arch::Command& command) override;

 private:
  /// The machine between two iterations.
  struct Mark {
    Registers registers{};
    Totals totals;
    Timeline::Outlook outlook;
    std::uint64_t configuration = 0;
    /// Of a launch that later commands may still affect, and of the transfers beside it.
    std::shared_ptr<const ArrayProgram> running;
    std::vector<std::uint64_t> overlap;
  };
  /// One for each open loop.
  struct Watch {
    std::uint32_t countdown = 1;  ///< Iterations until the next mark.
    int failures = 0;
    std::optional<Mark> mark;
    std::optional<PeriodExtrapolator> extrapolator;
    std::vector<Registers> first_slopes;  ///< Of each open loop, when this extrapolator began.

    /// Two iterations cover double buffering; twelve cover other small rotations.
    std::uint32_t period() const { return failures < 4 ? 2 : 12; }
  };

  void follow(PeriodExtrapolator& extrapolator, Sequencer& sequencer,
              const arch::Command& command) const;
  void reject_cross_terms(const arch::Command& command);
  Mark mark(Sequencer& sequencer) const;
  void end_period(Sequencer& sequencer, Watch& watch);
  bool skip(Sequencer& sequencer, const Watch& watch, const Mark& now);

  const arch::Architecture* arch_;
  ConfigurationMemory* configuration_;
  const RunContext* context_;
  std::vector<std::int64_t> borders_;
  std::vector<Watch> watches_;
};

}  // namespace synapse::sim::model
