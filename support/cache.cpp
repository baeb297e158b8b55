#include "support/cache.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string>

#include "support/error.h"
#include "support/files.h"
#include "support/interrupt.h"

namespace synapse {
namespace {

namespace fs = std::filesystem;

constexpr const char* kChecksumFile = "checksum";

/// The system lets go of it if the process dies.
class FileLock {
 public:
  explicit FileLock(const fs::path& path)
      : descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) {
      throw UserError("cannot write {}: {}. Set XDG_CACHE_HOME to a folder that you can write",
                      path.string(), std::strerror(errno));
    }
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() { close(descriptor_); }

  void take(const InterruptWatch& interrupts) const {
    while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      poll(nullptr, 0, InterruptWatch::kPollMilliseconds);
      interrupts.check();
    }
  }

 private:
  int descriptor_;
};

std::string checksum(const fs::path& folder) {
  std::size_t sum = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name == kChecksumFile || !entry.is_regular_file()) continue;
    sum += std::hash<std::string>{}(read_file(entry) + name);
  }
  return fmt::format("{:016x}\n", sum);
}

bool is_sound(const fs::path& folder) {
  return fs::is_regular_file(folder / kChecksumFile) &&
         read_file(folder / kChecksumFile) == checksum(folder);
}

}  // namespace

fs::path cache_root() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (variable("XDG_CACHE_HOME").is_absolute()) return variable("XDG_CACHE_HOME") / "synapse";
  if (variable("HOME").is_absolute()) return variable("HOME") / ".cache" / "synapse";
  throw UserError("there is no cache folder: set XDG_CACHE_HOME or HOME to an absolute path");
}

fs::path cached_folder(std::string_view kind, std::string_view key,
                       const std::function<void(const fs::path&)>& build) {
  fs::path folder =
      cache_root() / kind / fmt::format("{:016x}", std::hash<std::string_view>{}(key));
  std::error_code reported_by_the_lock;
  fs::create_directories(folder.parent_path(), reported_by_the_lock);
  const FileLock lock(folder.string() + ".lock");
  // It lasts through the build, so that Ctrl-C between two of its programs stops the second.
  const InterruptWatch interrupts;
  lock.take(interrupts);
  if (is_sound(folder)) return folder;

  fs::remove_all(folder);
  fs::create_directory(folder);
  try {
    build(folder);
  } catch (...) {
    fs::remove_all(folder);
    throw;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory()) fs::remove_all(entry);
  }
  write_file(folder / kChecksumFile, checksum(folder));
  return folder;
}

}  // namespace synapse
