#pragma once

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include "support/error.h"

namespace synapse {

/// An empty folder, which is removed with all in it at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::temp_directory_path() / "synapse-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw UserError("cannot make {}: {}", name, std::strerror(errno));
    }
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace synapse
