#pragma once

#include <filesystem>

namespace synapse {

/// A file that is written beside its place, and moved there once it is whole.
class PartialFile {
 public:
  /// Makes the folders above the file. Throws UserError.
  explicit PartialFile(std::filesystem::path destination);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  /// Removes what was not committed.
  ~PartialFile();

  /// Where to write. For a device or a pipe, such as /dev/stdout, that is the destination.
  const std::filesystem::path& path() const { return target_.empty() ? destination_ : partial_; }

  void commit();

 private:
  std::filesystem::path destination_;
  std::filesystem::path target_;  ///< With links followed, so that a link to the file stays.
  std::filesystem::path partial_;
};

}  // namespace synapse
