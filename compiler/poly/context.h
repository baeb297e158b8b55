#pragma once

#include <isl/cpp.h>

namespace synapse::poly {

/// The context of every ISL object in the process. Like ISL itself, it is not thread-safe.
isl::ctx context();

}  // namespace synapse::poly
