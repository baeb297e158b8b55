#include "support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace synapse {
namespace {

/// Returns an error number, or 0.
int spawn(pid_t& child, const std::vector<std::string>& arguments,
          const std::filesystem::path& folder, int output) {
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  const int error = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 1 << 14> chunk{};
  for (ssize_t count = 0; (count = read(descriptor, chunk.data(), chunk.size())) != 0;) {
    if (count > 0) text.append(chunk.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return text;
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& folder) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InternalError("pipe: {}", std::strerror(errno));
  pid_t child = 0;
  const int error = spawn(child, arguments, folder, ends[1]);
  close(ends[1]);
  std::string output = read_to_end(ends[0]);
  close(ends[0]);
  if (error != 0) {
    throw UserError("cannot run {0}: {1}. Install it (on Debian: apt-get install {0})",
                    arguments.front(), std::strerror(error));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {WIFEXITED(status) && WEXITSTATUS(status) == 0, std::move(output)};
}

}  // namespace synapse
