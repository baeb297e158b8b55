#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "driver/regress/lockstep.h"
#include "driver/regress/suite/suite.h"

namespace synapse::regress {

struct Plan {
  /// Its architectures are all there are: the random ones have been drawn.
  Suite suite;
  std::uint64_t seed = 0;
  sim::BuildOptions build;
  /// The cases whose number is `shard` modulo `shards`.
  int shard = 0;
  int shards = 1;
  int jobs = 1;
  std::int64_t max_failures = 10;  ///< No case starts after this many have failed.

  const arch::Description& architecture(std::int64_t number) const {
    return suite.architectures[number % suite.architectures.size()];
  }
};

/// Draws the suite's random architectures.
Plan make_plan(Suite suite, std::uint64_t seed, sim::BuildOptions build);

struct CaseResult {
  std::int64_t number = 0;
  std::string name;
  std::string architecture;
  sim::Cycles cycles = 0;
  double seconds = 0;
  bool timed = false;
  std::optional<std::string> failure;
  std::optional<Mismatch> mismatch;  ///< Where the failure is one of lockstep.
  std::string folder;                ///< Where the failure was saved, if it was.
};

struct Results {
  std::vector<CaseResult> cases;  ///< In the order of their numbers.
  Coverage coverage;

  std::int64_t failures() const;
};

/// Each job is a process. Progress goes to stderr. Throws UserError if the RTL does not build.
Results run_plan(const Plan& plan, const std::function<void()>& poll = {});

}  // namespace synapse::regress
