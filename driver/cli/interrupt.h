#pragma once

#include <csignal>

#include "support/interrupt.h"

namespace synapse::cli {

using synapse::Interrupted;

/// While one lives, Ctrl-C makes `throw_if_interrupted` throw, so that a run can clean up after
/// itself. Work that does not poll within a second is ended by exiting.
class InterruptScope {
 public:
  InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

 private:
  struct sigaction previous_{};
};

void throw_if_interrupted();

}  // namespace synapse::cli
