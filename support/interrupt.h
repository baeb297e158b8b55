#pragma once

namespace synapse {

/// Ctrl-C ended the work. Not a std::exception, so that no handler of errors takes it for one.
struct Interrupted {};

/// Lets a thread that waits for another process see Ctrl-C, whoever handles it: the command line,
/// Python or a user's program. That handler still runs. Threads may hold one each.
class InterruptWatch {
 public:
  /// How long a wait may go without a `check`.
  static constexpr int kPollMilliseconds = 20;

  InterruptWatch();
  InterruptWatch(const InterruptWatch&) = delete;
  InterruptWatch& operator=(const InterruptWatch&) = delete;
  ~InterruptWatch();

  /// Throws Interrupted if Ctrl-C has come since the oldest living watch began.
  void check() const;
};

}  // namespace synapse
