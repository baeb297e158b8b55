#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "sim/systemc/array/stream_ports.h"

namespace synapse::sim::model {

/// What a launch's addresses alone tell of it.
struct Survey {
  LaunchCost cost;
  std::vector<Footprint> footprints;  ///< By stream.
  /// Over this many waves, it is safe to do all loads first, and then each store stream in turn.
  std::uint64_t safe_waves = std::numeric_limits<std::uint64_t>::max();
};

/// Surveys each shape of launch once.
class Surveyor {
 public:
  /// `Cost` leaves the rest of a survey undefined, and so tells fewer shapes apart.
  enum class Scope : std::uint8_t { Cost, Order };

  /// Keeps a reference to the architecture.
  Surveyor(const arch::Architecture& arch, Scope scope) : arch_(&arch), scope_(scope) {}

  /// Valid until the next call. Throws UserError where an indexed stream may meet another at a
  /// bank.
  const Survey& survey(const std::shared_ptr<const ArrayProgram>& program, const Launch& launch,
                       RunContext& context);

 private:
  using Shape = std::pair<std::shared_ptr<const ArrayProgram>, std::vector<std::uint32_t>>;
  std::vector<std::uint32_t> describe(const ArrayProgram& program, const Launch& launch) const;

  const arch::Architecture* arch_;
  Scope scope_;
  std::map<Shape, Survey> surveys_;
};

}  // namespace synapse::sim::model
