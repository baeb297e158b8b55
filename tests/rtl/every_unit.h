#pragma once

#include "arch/architecture.h"

namespace synapse::regress {

/// A small array whose tiles have every built-in operation.
inline arch::Architecture with_every_unit() {
  arch::Description description{.columns = 2, .rows = 2};
  for (int unit = arch::kNeuraUnitCount; unit < arch::kUnitCount; ++unit)
    description.units.insert(static_cast<arch::Unit>(unit));
  return arch::Architecture(description);
}

}  // namespace synapse::regress
