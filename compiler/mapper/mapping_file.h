#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/mapper/outside.h"

namespace synapse::mapper {

/// Reads the JSON that `mapping_json` writes. Throws UserError, naming `path` and the place in it.
std::vector<OutsideMapping> parse_mappings(std::string_view text, const std::string& path);

/// An outside mapper's file, for one compilation.
struct MappingFile {
  /// For each chosen program, in order: its mapping from the file, or its own where the file has
  /// none. Throws UserError for a wrong one.
  std::function<Mapped(const Mapped&)> remap;
  /// For afterwards. Throws UserError where a mapping matched no program, and returns a warning
  /// where programs kept their own.
  std::function<std::vector<std::string>()> finish;
};

MappingFile read_mapping_file(const std::string& path, const arch::Architecture& arch);

}  // namespace synapse::mapper
