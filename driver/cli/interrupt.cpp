#include "driver/cli/interrupt.h"

#include <unistd.h>

#include <string_view>

#include "driver/cli/command.h"

namespace synapse::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

void exit_now(int /*signal*/) {
  constexpr std::string_view kMessage = "synapse: interrupted\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(static_cast<int>(Status::Interrupted));
}

void note_interrupt(int /*signal*/) {
  interrupted = 1;
  std::signal(SIGALRM, exit_now);
  alarm(1);
}

}  // namespace

InterruptScope::InterruptScope() {
  interrupted = 0;
  struct sigaction action{};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previous_);
}

InterruptScope::~InterruptScope() {
  sigaction(SIGINT, &previous_, nullptr);
  if (interrupted != 0) alarm(0);
}

void throw_if_interrupted() {
  if (interrupted != 0) throw Interrupted{};
}

}  // namespace synapse::cli
