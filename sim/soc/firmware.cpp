#include "sim/soc/firmware.h"

#include <fmt/core.h>

#include <set>

#include "rtl/axi.h"
#include "rtl/declarations.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"
#include "support/temporary_folder.h"
#include "support/text.h"

namespace synapse::sim {
namespace {

constexpr std::pair<std::string_view, std::string_view> kBoard[] = {
#include "board.inc"
};

void run_riscv_tool(const std::vector<std::string>& command, const std::filesystem::path& folder) {
  ProcessResult result;
  try {
    result = run_process(command, folder);
  } catch (const UserError& error) {
    throw UserError("{}\nfirmware needs Debian's gcc-riscv64-unknown-elf", error.what());
  }
  if (!result.succeeded) throw UserError("the firmware does not build:\n{}", result.output);
  fmt::print(stderr, "{}", result.output);
}

}  // namespace

rtl::SourceFile board_file(std::string_view name) { return rtl::embedded_file(kBoard, name); }

std::string build_firmware(const FirmwareSources& sources) {
  std::vector<rtl::SourceFile> texts = rtl::driver_files();
  for (const char* name : {"synapse_board.h", "synapse_board.c", "board.ld"}) {
    texts.push_back(board_file(name));
  }
  texts.insert(texts.end(), sources.texts.begin(), sources.texts.end());

  const TemporaryFolder work;
  std::set<std::string> own_sources;
  for (const auto& [name, text] : texts) {
    write_file(work.path() / name, text);
    if (name.ends_with(".c")) own_sources.insert(name);
  }
  // Version 2.2 of the ISA has the instructions that read counters, and a libgcc.
  std::vector<std::string> command = split(
      "-march=rv32im -misa-spec=2.2 -mabi=ilp32 -O2 -Wall -ffreestanding -nostdlib "
      "-Wl,--no-warn-rwx-segments -T board.ld -o firmware.elf",
      " ");
  command.insert(command.begin(), kRiscvCompiler);
  for (const auto& folder : sources.include_folders) {
    command.push_back("-I" + std::filesystem::absolute(folder).string());
  }
  command.emplace_back("-I.");
  for (const auto& file : sources.files) {
    own_sources.erase(file.filename());
    command.push_back(std::filesystem::absolute(file));
  }
  command.insert(command.end(), own_sources.begin(), own_sources.end());
  command.emplace_back("-lgcc");
  run_riscv_tool(command, work.path());
  run_riscv_tool({"riscv64-unknown-elf-objcopy", "-O", "binary", "firmware.elf", "firmware.bin"},
                 work.path());
  return read_file(work.path() / "firmware.bin");
}

}  // namespace synapse::sim
