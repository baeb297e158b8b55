#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "sim/engine.h"
#include "sim/systemc/probe.h"
#include "sim/verilator/harness/soc_bridge.h"

// A PicoRV32, `synapse_axi` and a memory, under Verilator. docs/soc.md has the addresses.
namespace synapse::sim {

inline constexpr const char* kHowToGetPicorv32 =
    "run `pip install pythondata-cpu-picorv32`, or set SYNAPSE_PICORV32 to its picorv32.v";

std::optional<std::filesystem::path> find_picorv32();

struct SocOptions {
  /// RTL that `rtl::write_axi_rtl` wrote for this architecture, and that may have been edited
  /// since.
  std::optional<std::filesystem::path> folder;
  CommandProbe command_probe;
};

struct FirmwareResult {
  std::int32_t status = 0;  ///< What `main` returned.
  Cycles cycles = 0;
  std::optional<std::string> failure;  ///< Why `main` did not return.
};

class Soc {
 public:
  static constexpr std::uint32_t kSharedAddress = 0x8000'0000;
  static constexpr std::uint64_t kMostSharedWords = 1U << 28;

  /// Builds the RTL unless the cache has it. Throws UserError where a tool or the CPU is missing.
  Soc(const arch::Architecture& arch, SocOptions options, bool has_waveform);

  /// Resets the CPU, and runs the firmware with `shared` at `kSharedAddress`. The array keeps its
  /// state from the run before, unless that one failed.
  FirmwareResult run(std::string_view firmware, std::span<std::uint32_t> shared,
                     const std::function<void(char)>& console, const RunOptions& options);

 private:
  std::uint32_t* word_at(std::uint32_t address);
  /// Returns whether the firmware has ended.
  bool serve_cpu(const std::function<void(char)>& console, FirmwareResult& result);

  arch::MainMemory timing_;
  SocOptions options_;
  MakeSocBridge* make_bridge_;
  std::unique_ptr<SocBridge> bridge_;
  SocPins pins_{};
  std::vector<std::uint32_t> ram_;
  std::span<std::uint32_t> shared_;
};

}  // namespace synapse::sim
