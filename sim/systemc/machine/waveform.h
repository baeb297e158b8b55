#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "sim/systemc/machine/run_context.h"

namespace synapse::sim::model {

/// Writes a run as a VCD file, one nanosecond to a cycle. SystemC's own tracing samples in time
/// order, and the model's parts run ahead of each other.
class Waveform {
 public:
  /// Adds itself to the context's probes, so it must outlive the run.
  Waveform(const std::filesystem::path& path, const arch::Architecture& arch, RunContext& context);
  Waveform(const Waveform&) = delete;

  void finish(Cycles end);

 private:
  struct Signal {
    std::string code;
    std::uint64_t value = 0;
  };

  int declare(std::string_view name, int bits);
  void declare_tile(const arch::Architecture& arch, const arch::Tile& tile);
  void add_step(const StepSnapshot& step);
  /// Writes the changes that wait for cycles up to this one.
  void flush(Cycles cycle);
  void change(Cycles cycle, int signal, std::uint64_t value);

  std::filesystem::path path_;
  std::ofstream out_;
  std::vector<Signal> signals_;
  std::multimap<Cycles, std::pair<int, std::uint64_t>> waiting_;
  Cycles written_ = 0;
  Cycles last_step_ = 0;
  int position_ = 0;
  int issued_ = 0;
  int completed_ = 0;
  int stepping_ = 0;  ///< Then the wave, the slot and the tiles' signals.
  std::uint64_t tickets_ = 0;
};

}  // namespace synapse::sim::model
