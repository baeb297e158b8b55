#pragma once

#include <string>

namespace synapse::frontend {

struct Source {
  std::string text;
  std::string path = "<string>";  ///< For messages.
};

}  // namespace synapse::frontend
