#include "support/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/error.h"
#include "support/partial_file.h"

namespace synapse {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  std::error_code has_no_size;
  const std::uintmax_t size = fs::file_size(path, has_no_size);
  const auto check_size = [&](std::uintmax_t bytes) {
    if (bytes <= max_bytes) return;
    throw UserError("{} is larger than the limit of {} MiB", path.string(), max_bytes >> 20);
  };
  std::ifstream stream(path, std::ios::binary);
  std::string contents;
  if (!has_no_size) {
    check_size(size);
    contents.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (stream) {
    stream.read(chunk.data(), chunk.size());
    check_size(contents.size() + stream.gcount());
    contents.append(chunk.data(), stream.gcount());
  }
  if (!stream.eof()) throw UserError("cannot read {}: {}", path.string(), std::strerror(errno));
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  PartialFile file(path);
  std::ofstream stream(file.path(), std::ios::binary);
  stream.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  stream.close();
  if (!stream) throw UserError("cannot write {}: {}", path.string(), std::strerror(errno));
  file.commit();
}

}  // namespace synapse
