#pragma once

#include <isl/cpp.h>

#include <sstream>
#include <string>

namespace synapse::poly {

/// The context of every ISL object in the process. Like ISL itself, it is not thread-safe.
isl::ctx context();

/// An ISL object in ISL's notation.
template <typename Object>
std::string text(const Object& object) {
  std::ostringstream stream;
  stream << object;
  return stream.str();
}

}  // namespace synapse::poly
