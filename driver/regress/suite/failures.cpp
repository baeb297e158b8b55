#include <algorithm>
#include <cctype>

#include "arch/yaml.h"
#include "driver/regress/suite/cases.h"
#include "driver/regress/suite/records.h"
#include "driver/regress/suite/reports.h"
#include "rtl/design.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::regress {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCaseFile = "case.json";

std::string shell_word(const fs::path& path) {
  const std::string text = fs::absolute(path).lexically_normal();
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '.' || letter == '_' ||
           letter == '-';
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string listing(const arch::Image& image) {
  std::string text;
  for (std::size_t at = 0; at < image.commands.size(); ++at) {
    text += fmt::format("{:>5}  {}\n", at, to_string(image.commands[at]));
  }
  return text;
}

}  // namespace

std::string save_failure(const Plan& plan, const CaseResult& result, const fs::path& folder,
                         const std::function<void()>& poll) {
  const sim::BuildOptions& build = plan.build;
  const arch::Description& description = plan.architecture(result.number);
  Lockstep lockstep(arch::Architecture(description), build, poll);
  const Case test =
      shrink(lockstep, generate_case(plan.suite, lockstep.arch(), plan.seed, result.number).test);
  const std::optional<Mismatch> mismatch = lockstep.compare(test).mismatch;
  if (!mismatch) return fmt::format("case {} passes when it is run again\n", result.number);

  const std::string command = fmt::format("synapse regress --replay {}{}{}", shell_word(folder),
                                          build.folder ? " --rtl " + shell_word(*build.folder) : "",
                                          build.optimize ? "" : " --no-optimize");
  const std::string summary = fmt::format(
      "case {} shrinks to {} commands and {} packets, saved in {}\n  {}\n  replay it with: {}\n",
      result.number, test.stimulus.image.commands.size(), count_packets(test.stimulus.image),
      folder.string(), to_string(*mismatch), command);
  write_file(folder / rtl::kArchitectureFile, arch::to_yaml(description));
  write_file(folder / kCaseFile, case_to_json(test));
  write_file(folder / "commands.txt", listing(test.stimulus.image));
  write_file(folder / "README.txt", summary);
  lockstep.write_waveform(test, mismatch->cycle, folder / "waveform.vcd");
  return summary;
}

std::optional<Mismatch> replay(const fs::path& folder, const sim::BuildOptions& build,
                               const std::function<void()>& poll) {
  const Case test = case_from_json(read_file(folder / kCaseFile), folder / kCaseFile);
  const arch::Architecture arch(arch::load_description(folder / rtl::kArchitectureFile));
  if (build.folder) rtl::require_same_hardware(arch, *build.folder);
  return Lockstep(arch, build, poll).compare(test).mismatch;
}

}  // namespace synapse::regress
