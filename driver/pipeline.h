#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arch/architecture.h"
#include "compiler/backend/array/executable.h"
#include "compiler/schedule/search/options.h"
#include "driver/report.h"
#include "driver/source.h"

// Compile, run and check: the one API behind the command line and Python.
namespace synapse::driver {

struct Compiled {
  Source source;
  arch::Architecture arch;
  codegen::Executable executable;
  double seconds = 0;
};

/// The timing engine counts the candidates' cycles, unless `options` names another counter.
Compiled compile(Source source, const arch::Architecture& arch,
                 compiler::CompileOptions options = {}, const std::function<void()>& poll = {});

enum class EngineKind : std::uint8_t { Systemc, Rtl, Both, Timing, Cpu, Cuda, Soc };

/// The others run rendered code, and need no image.
constexpr bool is_array(EngineKind engine) {
  return engine != EngineKind::Cpu && engine != EngineKind::Cuda;
}

/// As the user spells them, by kind.
const std::vector<std::string>& engine_names();
/// These throw UserError for an unknown name.
EngineKind parse_engine(const std::string& name);
compiler::Dataflow parse_dataflow(const std::string& name);

struct RunSettings {
  EngineKind engine = EngineKind::Systemc;
  bool check = true;
  std::optional<std::filesystem::path> rtl;  ///< A folder of edited RTL, in place of ours.
  std::optional<std::filesystem::path> trace;
  std::function<void()> poll;  ///< Called many times a second; it may throw to stop the run.
  std::optional<std::filesystem::path> energy_table;
  bool profile = false;  ///< Fills `Report::profile`.
  bool no_host = false;  ///< Refuses a kernel of which any part would run on the host.
};

/// Runs in place over the source's arguments and then its results. `Timing` needs no tensor, and
/// reads them only to count the work under conditions. A failed check or a hang is in the report;
/// bad input throws UserError.
Report run(const Compiled& compiled, std::span<const ir::TensorView> tensors,
           const RunSettings& settings = {});

}  // namespace synapse::driver
