#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace synapse {

struct ProcessResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
};

/// Runs a program from PATH in `folder`, with no shell, and waits for it. Threads may call it at
/// once. Throws UserError where the program cannot be started.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& folder);

}  // namespace synapse
