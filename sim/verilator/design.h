#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "rtl/design.h"
#include "sim/verilator/build.h"

// Any RTL under Verilator, with a bridge of its own.
namespace synapse::sim {

struct Design {
  std::string title;  ///< For the message of progress.
  std::string text;
  std::string top;
  std::string bridge;  ///< A source in harness/.
  std::vector<std::string> flags;
};

/// All of the RTL as one text. Verilator itself reads a folder, so that its includes and defines
/// count, and its messages name the user's files and lines.
std::string design_text(const std::vector<rtl::SourceFile>& files);
std::string design_text(const std::filesystem::path& folder, const std::vector<std::string>& flags);

/// The bridge's function `kMakeBridge`, from the cache or a new build. It stays loaded.
void* load_design(const Design& design, const BuildOptions& options);

}  // namespace synapse::sim
