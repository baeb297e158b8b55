// Writes the RTL into a folder, and keeps the user's edits there from being lost.
#include <algorithm>
#include <set>
#include <string_view>

#include "arch/yaml.h"
#include "rtl/axi.h"
#include "rtl/design.h"
#include "support/checksum.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace synapse::rtl {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChecksumFile = "checksums.txt";
constexpr const char* kChecksumHeading =
    "# Version 1. The CRC-32 of each file as it was written.\n";

/// Those of a folder with no list of its own, but for the files that depend on its architecture.
constexpr std::pair<std::string_view, std::string_view> kReleased[] = {
#include "released.inc"
};
constexpr const char* kGeneratedFiles[] = {"synapse_pkg.sv", "synapse_top.sv"};

std::string checksum_line(const SourceFile& file) {
  return fmt::format("{:08x} {}", checksum(file.text), file.name);
}

std::vector<SourceFile> with_list_and_description(std::vector<SourceFile> files,
                                                  const arch::Architecture& arch) {
  std::string list;
  for (const SourceFile& file : files) list += file.name + "\n";
  files.push_back({kFileList, list});
  files.push_back({kArchitectureFile, arch::to_yaml(arch.description())});
  return files;
}

/// As it is in a folder with no list of its own, which is older than these keys.
std::string first_spelling(const arch::Description& description) {
  std::string text = arch::to_yaml(description);
  for (const std::string_view line : {"  fadd_fadd: false\n", "  packed: false\n",
                                      "data_dependent:\n  exits: false\n  gathers: false\n"}) {
    if (const std::size_t at = text.find(line); at != std::string::npos)
      text.erase(at, line.size());
  }
  return text;
}

/// The folder's files that still are as Synapse wrote them.
std::set<std::string> unedited_files(const fs::path& folder, bool has_list) {
  const std::vector<std::string> lines = split(
      has_list ? read_file(folder / kChecksumFile) : std::string(kReleased[0].second), "\r\n");
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    const auto names_it = [&](const std::string& line) { return line.ends_with(" " + name); };
    if (!entry.is_regular_file() || std::ranges::none_of(lines, names_it)) continue;
    if (std::ranges::count(lines, checksum_line({name, read_file(entry.path())})) != 0) {
      names.insert(name);
    }
  }
  const fs::path description = folder / kArchitectureFile;
  if (!has_list && fs::is_regular_file(description) &&
      read_file(description) == first_spelling(arch::load_description(description))) {
    names.insert(kArchitectureFile);
  }
  return names;
}

/// Removes what the new files supersede. Throws before any change if that would lose an edit.
void make_room(const fs::path& folder, const std::vector<SourceFile>& files, bool overwrite) {
  const bool has_list = fs::exists(folder / kChecksumFile);
  const bool is_unlisted = !has_list && fs::exists(folder / kFileList);
  if (overwrite && !has_list) return;
  std::set<std::string> unedited = unedited_files(folder, has_list);
  std::vector<fs::path> doubtful;
  for (const SourceFile& file : files) {
    const fs::path path = folder / file.name;
    if (unedited.erase(file.name) != 0 || overwrite || !fs::is_regular_file(path) ||
        read_file(path) == file.text) {
      continue;
    }
    if (!is_unlisted || std::ranges::count(kGeneratedFiles, file.name) == 0) {
      throw UserError("{} has been edited. Name another folder, or add --force to overwrite it",
                      path.string());
    }
    doubtful.push_back(path);
  }
  // Nothing tells whether these were edited.
  for (const fs::path& path : doubtful) write_file(path.string() + ".old", read_file(path));
  for (const std::string& name : unedited) fs::remove(folder / name);
}

void write_folder(const std::vector<SourceFile>& files, const fs::path& folder, bool overwrite) {
  if (fs::is_directory(folder)) make_room(folder, files, overwrite);
  std::string checksums = kChecksumHeading;
  for (const SourceFile& file : files) {
    write_file(folder / file.name, file.text);
    checksums += checksum_line(file) + "\n";
  }
  write_file(folder / kChecksumFile, checksums);
}

}  // namespace

void write_rtl(const arch::Architecture& arch, const fs::path& folder, bool overwrite) {
  write_folder(with_list_and_description(generate_sources(arch), arch), folder, overwrite);
}

void write_axi_rtl(const arch::Architecture& arch, const AxiBus& bus, const fs::path& folder,
                   bool overwrite) {
  const std::vector<SourceFile> sources = axi_sources(arch, bus);
  std::vector<SourceFile> files = with_list_and_description(sources, arch);
  std::ranges::move(driver_files(), std::back_inserter(files));
  std::ranges::move(flow_files(sources), std::back_inserter(files));
  write_folder(files, folder, overwrite);
}

}  // namespace synapse::rtl
