#pragma once

#include <cstdint>
#include <memory>
#include <systemc>
#include <tlm>

#include "sim/systemc/model.h"

namespace synapse::sim {

/// The byte addresses of the accelerator's registers, which have 32 bits each.
namespace control {
inline constexpr std::uint64_t kCommandsAddress = 0x00;  ///< In words.
inline constexpr std::uint64_t kCommandCount = 0x04;
inline constexpr std::uint64_t kMemoryWords = 0x08;  ///< A transfer past this many is a fault.
inline constexpr std::uint64_t kStatus = 0x0c;       ///< Write `kRunning` to start.
inline constexpr std::uint64_t kCyclesLow = 0x10;    ///< Of the latest run; read only.
inline constexpr std::uint64_t kCyclesHigh = 0x14;

inline constexpr std::uint32_t kIdle = 0;
inline constexpr std::uint32_t kRunning = 1;
inline constexpr std::uint32_t kFailed = 2;
}  // namespace control

/// The sequencer, DMA, scratchpad and array, for a loosely timed TLM-2.0 platform.
///
/// It counts cycles by the architecture's main memory, and sends each burst annotated with the time
/// of its first beat. A memory that answers later than that count allows holds the whole
/// accelerator for the difference: simulated time grows, and the cycle count does not.
class Accelerator : public sc_core::sc_module {
 public:
  tlm::tlm_target_socket<> control{"control"};
  tlm::tlm_initiator_socket<> memory{"memory"};
  /// Rises when a run has ended or failed and memory has answered all its bursts. Falls when the
  /// next run starts.
  sc_core::sc_out<bool> done{"done"};

  Accelerator(const sc_core::sc_module_name& name, const arch::Architecture& arch,
              const sc_core::sc_time& clock_period);
  ~Accelerator() override;

  /// For the runs that start after this call.
  void set_options(ModelOptions model, RunOptions run);
  /// These describe the latest run. `result` throws what a probe, the poll or a bad image threw.
  const RunResult& result() const;
  LaunchCounts launch_counts() const;
  const Activity& activity() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace synapse::sim
