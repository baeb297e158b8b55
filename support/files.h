#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace synapse {

/// Throws UserError, naming the file, where it cannot be read or is larger than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes = 1 << 30);

/// Makes the folders above the file, then replaces it whole or not at all. Throws UserError.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace synapse
