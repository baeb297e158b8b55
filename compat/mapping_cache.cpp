#include "compiler/mapper/reuse.h"

namespace synapse::mapper {

Mapped MappingCache::find_or(Search search, tilearray::Program program,
                             const arch::Architecture& arch, const MapOptions& options) {
  const auto keeping_refusals = [&](tilearray::Program given, const arch::Architecture&,
                                    const MapOptions&) -> OrRefusal<Mapped> {
    try {
      return search(std::move(given), arch, options);
    } catch (const UserError& error) {
      return refuse("{}", error.what());
    }
  };
  return value_or_throw(try_find_or(keeping_refusals, std::move(program), arch, options));
}

}  // namespace synapse::mapper
