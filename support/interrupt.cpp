#include "support/interrupt.h"

#include <atomic>
#include <csignal>
#include <mutex>

namespace synapse {
namespace {

std::mutex watches_mutex;
int watches = 0;
struct sigaction host_action;
std::atomic<bool> interrupt_seen;

void note_and_pass_on(int signal, siginfo_t* info, void* context) {
  interrupt_seen = true;
  if ((host_action.sa_flags & SA_SIGINFO) != 0) {
    host_action.sa_sigaction(signal, info, context);
  } else {
    host_action.sa_handler(signal);
  }
}

/// Otherwise Ctrl-C ends the process or does nothing, and there is nothing to watch for.
bool host_handles_it() {
  return host_action.sa_handler != SIG_DFL && host_action.sa_handler != SIG_IGN;
}

}  // namespace

InterruptWatch::InterruptWatch() {
  const std::scoped_lock lock(watches_mutex);
  if (watches++ > 0) return;
  interrupt_seen = false;
  sigaction(SIGINT, nullptr, &host_action);
  if (!host_handles_it()) return;
  struct sigaction action = host_action;
  action.sa_sigaction = note_and_pass_on;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

InterruptWatch::~InterruptWatch() {
  const std::scoped_lock lock(watches_mutex);
  if (--watches > 0) return;
  struct sigaction current{};
  sigaction(SIGINT, nullptr, &current);
  if (current.sa_sigaction == note_and_pass_on) sigaction(SIGINT, &host_action, nullptr);
}

void InterruptWatch::check() const {
  if (interrupt_seen) throw Interrupted{};
}

}  // namespace synapse
