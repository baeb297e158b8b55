#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/mapper/mapper.h"

// Mapped programs for other tools. docs/outside-mappers.md describes the JSON.
namespace synapse::mapper {

inline constexpr std::string_view kGraphFormat = "synapse-graph";
inline constexpr std::string_view kMappingFormat = "synapse-mapping";
inline constexpr int kGraphVersion = 1;
inline constexpr int kMappingVersion = 1;

/// Names a kernel's programs, in turn, as the files do: a name that repeats gets `#2`, `#3`...
class ProgramNames {
 public:
  std::string add(const tilearray::Program& program);
  const std::vector<std::string>& all() const { return names_; }

 private:
  std::vector<std::string> names_;
};

/// The dataflow graphs for Graphviz, with each node's tile and time.
std::string to_dot(std::span<const Mapped> programs, const arch::Architecture& arch);

/// The array, and the problem that each program poses to a mapper. Their mappings are left out.
std::string graph_json(std::span<const Mapped> programs, const arch::Architecture& arch);

/// What `read_mapping_file` reads.
std::string mapping_json(std::span<const Mapped> programs, const arch::Architecture& arch);

}  // namespace synapse::mapper
