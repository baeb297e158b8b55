#pragma once

#include <string>
#include <vector>

#include "arch/architecture.h"
#include "support/yaml_tree.h"

// The section `operations` of the architecture file.
namespace synapse::arch {

void read_operations(const YamlValue& section, Description& description);

/// For each operation of the section's own that no tile has, and no other one calls.
void warn_of_absent_operations(const YamlValue& section, const Architecture& arch,
                               std::vector<std::string>& warnings);

}  // namespace synapse::arch
