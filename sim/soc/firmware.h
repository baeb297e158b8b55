#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "rtl/design.h"

// Builds C for the SoC's CPU.
namespace synapse::sim {

inline constexpr const char* kRiscvCompiler = "riscv64-unknown-elf-gcc";

struct FirmwareSources {
  std::vector<std::filesystem::path> files;
  std::vector<std::filesystem::path> include_folders;
  /// Further sources and headers, which take the place of the driver's files of the same name.
  std::vector<rtl::SourceFile> texts;
};

/// A file of sim/soc/board.
rtl::SourceFile board_file(std::string_view name);

/// The bytes of RAM from address 0, with the driver and the board's start-up code linked in. The
/// compiler's warnings go to stderr, and its errors into a UserError.
std::string build_firmware(const FirmwareSources& sources);

}  // namespace synapse::sim
