#include "rtl/design.h"

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "arch/yaml.h"
#include "rtl/generator.h"
#include "support/checksum.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::rtl {
namespace {

namespace fs = std::filesystem;

constexpr std::pair<std::string_view, std::string_view> kModules[] = {
#include "modules.inc"
};

/// The CRC-32 of files as an earlier release wrote them, so that they do not count as edited.
constexpr std::pair<std::string_view, std::uint32_t> kReleasedFiles[] = {
    {"files.f", 0xe228bea0},
    {"files.f", 0xaaf32153},
    {"synapse_crossbar.sv", 0xcc5cfc15},
    {"synapse_link.sv", 0xdbc74511},
    {"synapse_load_port.sv", 0x0a2f3cd0},
    {"synapse_tile.sv", 0xe25b51fc},
};

bool is_as_released(std::string_view name, const std::string& text) {
  return std::ranges::count(kReleasedFiles, std::pair(name, checksum(text))) != 0;
}

/// Whether a file holds neither what would be written now, nor what was written before.
bool is_edited(const fs::path& folder, const SourceFile& file,
               const std::vector<SourceFile>& before) {
  if (!fs::is_regular_file(folder / file.name)) return false;
  const std::string text = read_file(folder / file.name);
  if (is_as_released(file.name, text)) return false;
  const auto earlier = std::ranges::find(before, file.name, &SourceFile::name);
  return text != file.text && (earlier == before.end() || text != earlier->text);
}

std::vector<SourceFile> folder_contents(const arch::Architecture& arch) {
  std::vector<SourceFile> files = generate_sources(arch);
  std::string list;
  for (const SourceFile& file : files) list += file.name + "\n";
  files.push_back({kFileList, list});
  files.push_back({kArchitectureFile, arch::to_yaml(arch.description())});
  return files;
}

void refuse_to_overwrite_edits(const fs::path& folder, const std::vector<SourceFile>& files) {
  std::vector<SourceFile> before;
  if (fs::exists(folder / kArchitectureFile)) {
    before =
        folder_contents(arch::Architecture(arch::load_description(folder / kArchitectureFile)));
  }
  for (const SourceFile& file : files) {
    if (is_edited(folder, file, before)) {
      throw UserError("{} has been edited. Name another folder, or add --force to overwrite it",
                      (folder / file.name).string());
    }
  }
}

}  // namespace

SourceFile from_template(const std::string& name, std::string_view marker,
                         const std::string& text) {
  std::string source(
      std::ranges::find(kModules, name + ".in", [](auto file) { return file.first; })->second);
  return {name, source.replace(source.find(marker), marker.size() + 1, text)};
}

std::vector<SourceFile> generate_sources(const arch::Architecture& arch) {
  std::vector<SourceFile> files = {
      from_template("synapse_pkg.sv", "@DECLARATIONS@", package_declarations(arch))};
  for (const auto& [name, text] : kModules) {
    if (name.ends_with(".sv")) files.push_back({std::string(name), std::string(text)});
  }
  files.push_back(from_template("synapse_top.sv", "@ARRAY@", array_instances(arch)));
  return files;
}

void write_rtl(const arch::Architecture& arch, const fs::path& folder, bool overwrite) {
  const std::vector<SourceFile> files = folder_contents(arch);
  if (!overwrite) refuse_to_overwrite_edits(folder, files);
  for (const SourceFile& file : files) write_file(folder / file.name, file.text);
}

fs::path architecture_file(const fs::path& folder) {
  for (const char* name : {kArchitectureFile, kFileList}) {
    std::error_code error;
    if (!fs::is_regular_file(folder / name, error)) {
      throw UserError("{} has no {}; name a folder that `synapse rtl -o` wrote", folder.string(),
                      name);
    }
  }
  return folder / kArchitectureFile;
}

void require_same_hardware(const arch::Architecture& arch, const std::filesystem::path& folder) {
  const std::filesystem::path file = architecture_file(folder);
  const std::vector<SourceFile> wanted = generate_sources(arch);
  const std::vector<SourceFile> written =
      generate_sources(arch::Architecture(arch::load_description(file)));
  if (wanted != written) {
    throw UserError(
        "the RTL in {} is for the architecture in {}, and this one differs in more than "
        "main_memory. Leave the other options out, or write the RTL again with them",
        folder.string(), file.string());
  }
}

}  // namespace synapse::rtl
