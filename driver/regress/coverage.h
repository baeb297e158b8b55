#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "arch/architecture.h"
#include "arch/command.h"
#include "sim/engine.h"

namespace synapse::regress {

/// How often each point was hit, by `group: name`. The groups are `line` and `toggle`, from
/// Verilator, and `operation`, `route`, `command`, `cycles` and `ending`.
using Coverage = std::map<std::string, std::uint64_t>;

void merge(Coverage& total, const Coverage& more);

/// Adds a file that a Verilated build wrote. The instances of a module share their points.
void add_verilator_counts(Coverage& coverage, const std::filesystem::path& file);

/// Counts what the RTL is seen to do. It has every bin that the architecture can hit from the
/// start.
class FunctionalCoverage {
 public:
  explicit FunctionalCoverage(const arch::Architecture& arch);

  /// Counts each distinct word of a tile once.
  void control_word(const arch::Architecture& arch, const arch::Tile& tile,
                    std::span<const std::uint32_t> bits);
  void command(arch::CommandKind kind);
  void run(const sim::RunResult& result);

  Coverage& bins() { return bins_; }

 private:
  Coverage bins_;
  std::unordered_set<std::string> seen_words_;
};

struct CoverageGroup {
  std::string name;
  std::size_t points = 0;
  std::vector<std::string> holes;
};
std::vector<CoverageGroup> summarize(const Coverage& coverage);

}  // namespace synapse::regress
