#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sim/systemc/array/step_path.h"
#include "sim/systemc/batch/batch_path.h"
#include "sim/systemc/batch/product_path.h"
#include "sim/systemc/batch/wave_path.h"
#include "sim/systemc/machine/sequencer.h"

namespace synapse::sim::model {

/// The tiles, links and streams. It chooses the path for each launch.
class Array {
 public:
  /// Keeps a reference to the architecture.
  explicit Array(const arch::Architecture& arch)
      : arch_(&arch), configuration_(arch), analyzer_(arch) {}

  ConfigurationMemory& configuration() { return configuration_; }
  LaunchOutcome run(const Launch& launch, Surroundings around);

 private:
  struct Paths {
    std::array<std::optional<Wiring>, 2> wirings;     ///< Without idle tiles, and with them.
    std::array<std::optional<BatchPlan>, 2> batches;  ///< As timed, and retimed.
    std::optional<WavePlan> waves;
    std::optional<Graph> graph;  ///< The next two follow from it.
    std::optional<ProductPlan> product;
    bool chases_pointers = false;
  };

  struct Batch {
    const LaunchAccesses* accesses;
    LaunchCost cost;
  };
  /// Nothing where the launch must go step by step.
  std::optional<Batch> as_batch(const std::shared_ptr<const ArrayProgram>& program,
                                const Launch& launch, const Surroundings& around);
  /// The stalls that the accesses have left uncounted, or nothing where no batch can run it.
  std::optional<Cycles> run_as_batch(Paths& paths, const ArrayProgram& program,
                                     const Launch& launch, const LaunchAccesses& accesses,
                                     const Surroundings& around);

  const arch::Architecture* arch_;
  ConfigurationMemory configuration_;
  AccessAnalyzer analyzer_;
  std::map<std::shared_ptr<const ArrayProgram>, Paths> paths_;
};

}  // namespace synapse::sim::model
