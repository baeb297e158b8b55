#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace synapse {

/// `synapse` under the XDG cache folder. Anything in it may be deleted between runs.
std::filesystem::path cache_root();

/// The folder that holds what `build` makes for `key`, which must be all that the result depends
/// on. `build` runs in an empty folder if the entry is absent or damaged, and other processes that
/// want the entry wait for it. Only the files at the folder's top are kept.
std::filesystem::path cached_folder(std::string_view kind, std::string_view key,
                                    const std::function<void(const std::filesystem::path&)>& build);

}  // namespace synapse
