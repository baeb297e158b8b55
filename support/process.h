#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace synapse {

struct ProcessResult {
  bool succeeded = false;
  std::string output;  ///< Standard output and standard error together.
  int signal = 0;      ///< That ended it, if any.
};

/// Runs a program from PATH in `folder`, with no shell, and waits for it. Threads may call it at
/// once. Throws UserError where the program cannot be started, and Interrupted at Ctrl-C.
/// Neither the program nor what it starts outlives an interrupt, or this process.
ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& folder);

}  // namespace synapse
