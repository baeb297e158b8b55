#include "compat/source.h"

#include "compat/import.h"

namespace synapse::driver {

Source load(SourceText text, const arch::Architecture& arch, const mapper::MapOptions& options) {
  Source source = import_source(std::move(text), arch);
  frontend::map_parts(source.function, arch, options);
  return source;
}

}  // namespace synapse::driver
