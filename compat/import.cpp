#include "compat/import.h"

namespace synapse::frontend {

void map_parts(Function& function, const arch::Architecture& arch,
               const mapper::MapOptions& options) {
  for (Part& part : function.parts) {
    auto* mapped = std::get_if<mapper::Mapped>(&part);
    if (mapped == nullptr || !mapped->mapping.placements.empty()) continue;
    *mapped = mapper::map(std::move(mapped->program), arch, options);
  }
}

Function import_function(const Source& source, const arch::Architecture& arch,
                         const ImportOptions& options) {
  Function function = import_unmapped(source, arch, options);
  map_parts(function, arch, options.mapper);
  return function;
}

}  // namespace synapse::frontend
