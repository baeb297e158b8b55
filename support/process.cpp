#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/interrupt.h"

namespace synapse {
namespace {

struct Pipe {
  int reader = -1;
  int writer = -1;

  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw InternalError("pipe: {}", std::strerror(errno));
    reader = ends[0];
    writer = ends[1];
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    close_writer();
    close(reader);
  }

  void close_writer() {
    if (writer >= 0) close(std::exchange(writer, -1));
  }
};

/// A descriptor of -1 stands for /dev/null, and a group of 0 for a new one.
pid_t spawn(const std::vector<std::string>& arguments, const std::filesystem::path& folder,
            int input, int output, pid_t group) {
  std::vector<char*> argv;
  for (const std::string& argument : arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  for (const auto& [from, to] :
       {std::pair{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {output, STDERR_FILENO}}) {
    if (from < 0) {
      posix_spawn_file_actions_addopen(&actions, to, "/dev/null", O_RDWR, 0);
    } else {
      posix_spawn_file_actions_adddup2(&actions, from, to);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv.front(), &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw UserError("cannot run {0}: {1}. Install it (on Debian: apt-get install {0})",
                    arguments.front(), std::strerror(error));
  }
  return child;
}

int wait_for_status(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

/// A process group that cannot outlive this process, even one that is killed: its leader waits for
/// our end of a pipe to close. SIGTERM goes first, as a compiler then removes its temporary files.
class ProcessGroup {
 public:
  ProcessGroup()
      : leader_(spawn({"/bin/sh", "-c", "trap '' TERM; read _; kill 0; sleep 0.2; kill -9 0"}, "/",
                      lifeline_.reader, -1, 0)) {}
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup() {
    kill(leader_, SIGKILL);
    wait_for_status(leader_);
  }

  pid_t id() const { return leader_; }

  /// Returns once every member has been killed.
  void end() {
    // A fork of this process may hold the pipe open, so the leader gets the line that it reads.
    [[maybe_unused]] const ssize_t written = write(lifeline_.writer, "\n", 1);
    siginfo_t unused{};
    while (waitid(P_PID, leader_, &unused, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
    }
  }

 private:
  Pipe lifeline_;
  pid_t leader_;
};

std::string read_to_end(int descriptor, const InterruptWatch& interrupts) {
  std::string text;
  std::array<char, 1 << 14> chunk{};
  for (pollfd readable{descriptor, POLLIN, 0};;) {
    interrupts.check();
    if (poll(&readable, 1, InterruptWatch::kPollMilliseconds) <= 0) continue;
    const ssize_t count = read(descriptor, chunk.data(), chunk.size());
    if (count > 0) text.append(chunk.data(), count);
    if (count == 0 || (count < 0 && errno != EINTR)) return text;
  }
}

}  // namespace

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const std::filesystem::path& folder) {
  const InterruptWatch interrupts;
  ProcessGroup group;
  Pipe pipe;
  const pid_t child = spawn(arguments, folder, -1, pipe.writer, group.id());
  pipe.close_writer();
  std::string output;
  try {
    output = read_to_end(pipe.reader, interrupts);
  } catch (...) {
    group.end();
    wait_for_status(child);
    throw;
  }
  const int status = wait_for_status(child);
  interrupts.check();
  return {WIFEXITED(status) && WEXITSTATUS(status) == 0, std::move(output),
          WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

}  // namespace synapse
