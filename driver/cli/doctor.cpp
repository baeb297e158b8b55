#include <fmt/core.h>
#include <isl/version.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "driver/cli/command.h"
#include "sim/soc/firmware.h"
#include "sim/soc/soc.h"
#include "support/cache.h"
#include "support/error.h"
#include "support/text.h"

namespace synapse::cli {
namespace {

struct Tool {
  const char* program;
  const char* package;
  const char* purpose;
  bool is_extra = false;  ///< Its lack is no fault.
};

constexpr Tool kTools[] = {
    {"verilator", "verilator", "the rtl engine"},
    {"g++", "g++", "the rtl engine"},
    {"cc", "gcc", "the cpu engine"},
    {"clang-19", "clang-19", "kernels in C"},
    {"yosys", "yosys", "area and synth"},
    {"sta", "opensta", "synth"},
    {sim::kRiscvCompiler, "gcc-riscv64-unknown-elf", "the soc engine", true},
};

std::optional<std::filesystem::path> find_program(const char* name) {
  const char* folders = std::getenv("PATH");
  for (const std::filesystem::path folder : split(folders ? folders : "", ":")) {
    if (access((folder / name).c_str(), X_OK) == 0) return folder / name;
  }
  return std::nullopt;
}

bool check_cache() try {
  cached_folder("doctor", "", [](const std::filesystem::path&) {});
  fmt::print("ok       cache      {}\n", cache_root().string());
  return true;
} catch (const UserError& error) {
  fmt::print("broken   cache      {}\n", error.what());
  return false;
}

Status diagnose(const Host& host) {
  fmt::print("ok       synapse    {}, with {}\n", SYNAPSE_VERSION, split(isl_version(), "\n")[0]);
  Status status = Status::Done;
  for (const Tool& tool : kTools) {
    if (const auto path = find_program(tool.program)) {
      fmt::print("ok       {:<10} {}\n", tool.program, path->string());
    } else {
      fmt::print("{:<8} {:<10} needed for {}; run: sudo apt-get install {}\n",
                 tool.is_extra ? "optional" : "missing", tool.program, tool.purpose, tool.package);
      if (!tool.is_extra) status = Status::CheckFailed;
    }
  }
  if (const auto cpu = sim::find_picorv32()) {
    fmt::print("ok       picorv32   {}\n", cpu->string());
  } else {
    fmt::print("optional picorv32   needed for the soc engine; {}\n", sim::kHowToGetPicorv32);
  }
  std::fflush(stdout);
  try {
    host.call_python("synapse.extras", "main", {});
  } catch (const UserError& error) {
    fmt::print("optional python     {}\n", error.what());
  }
  return check_cache() ? status : Status::CheckFailed;
}

}  // namespace

Command doctor_command() {
  return {
      "doctor", "Say which tools are missing, and how to get them", "synapse doctor", {}, diagnose};
}

}  // namespace synapse::cli
