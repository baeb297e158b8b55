#include "arch/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "arch/error.h"

namespace synapse {
namespace {

namespace fs = std::filesystem;

std::error_code write_in_place(const fs::path& path, std::string_view contents) {
  std::ofstream stream(path, std::ios::binary);
  stream.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  stream.close();
  return {stream ? 0 : errno, std::generic_category()};
}

std::error_code write_and_rename(const fs::path& path, std::string_view contents) {
  std::error_code error;
  // Follow links, so that the file is replaced and the link to it stays.
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) return error;
  const fs::path partial = fmt::format("{}.{}.partial", target.string(), getpid());
  error = write_in_place(partial, contents);
  if (!error) fs::rename(partial, target, error);
  std::error_code ignored;
  if (error) fs::remove(partial, ignored);
  return error;
}

}  // namespace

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
  std::error_code error;
  // A device or a pipe, such as /dev/stdout, must not be replaced.
  error =
      fs::is_other(path, error) ? write_in_place(path, contents) : write_and_rename(path, contents);
  if (error) throw UserError("cannot write {}: {}", path.string(), error.message());
}

}  // namespace synapse
