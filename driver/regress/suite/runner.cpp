#include "driver/regress/suite/runner.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>

#include "driver/regress/suite/cases.h"
#include "driver/regress/suite/records.h"
#include "support/error.h"
#include "support/files.h"

namespace synapse::regress {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kPollEvery = std::chrono::milliseconds(20);
constexpr auto kProgressEvery = std::chrono::seconds(10);

/// In memory that the jobs share.
struct Tally {
  std::atomic<std::int64_t> started, finished, failed;
};

CaseResult run_case(const Plan& plan, Lockstep& lockstep, std::int64_t number) {
  const auto start = Clock::now();
  CaseResult result{number, "unknown", plan.architecture(number).name};
  try {
    const GeneratedCase generated = generate_case(plan.suite, lockstep.arch(), plan.seed, number);
    result.name = generated.name;
    const Comparison comparison = lockstep.compare(generated.test);
    result.cycles = comparison.model.counters.cycles;
    result.timed = comparison.timed;
    result.mismatch = comparison.mismatch;
    if (result.mismatch) {
      result.failure = to_string(*result.mismatch);
    } else if (const std::optional<std::string> wrong = generated.check_model(comparison)) {
      result.failure = "the model and the RTL agree, and are wrong: " + *wrong;
    }
  } catch (const UserError&) {
    throw;
  } catch (const std::exception& error) {
    result.failure = fmt::format("internal error: {}", error.what());
  }
  result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return result;
}

/// Takes cases until none is left, and writes a record of each to `output`.
void work(const Plan& plan, Tally& tally, std::FILE* output) {
  const auto send = [&](const std::string& record) {
    fmt::print(output, "{}\n", record);
    std::fflush(output);
  };
  try {
    std::map<const arch::Description*, Lockstep> locksteps;
    while (tally.failed < plan.max_failures) {
      const std::int64_t number = plan.shard + tally.started++ * plan.shards;
      if (number >= plan.suite.cases) break;
      const arch::Description& description = plan.architecture(number);
      // Stands if the RTL's own code takes the process down.
      send(to_record({.number = number,
                      .name = "unknown",
                      .architecture = description.name,
                      .failure = "the job crashed"}));
      Lockstep& lockstep =
          locksteps.try_emplace(&description, arch::Architecture(description), plan.build)
              .first->second;
      const CaseResult result = run_case(plan, lockstep, number);
      send(to_record(result));
      ++tally.finished;
      if (result.failure) ++tally.failed;
    }
    for (auto& [description, lockstep] : locksteps) send(coverage_record(lockstep.coverage()));
  } catch (const std::exception& error) {
    send(error_record(error.what()));
    tally.failed += plan.max_failures;
  }
}

/// A forked process, as SystemC runs one simulation at a time. It ends with this object.
class Job {
 public:
  Job(const Plan& plan, Tally& tally) : output_(std::tmpfile(), &std::fclose) {
    std::fflush(nullptr);
    if (output_) process_ = fork();
    if (process_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a job");
    if (process_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGINT, SIG_DFL);
    work(plan, tally, output_.get());
    _exit(0);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    if (!is_running()) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }

  bool is_running() {
    if (process_ > 0 && waitpid(process_, &status_, WNOHANG) != 0) process_ = -1;
    return process_ > 0;
  }
  /// True once, after `is_running` has seen the process end badly.
  bool take_crash() { return std::exchange(status_, 0) != 0; }
  std::string records() const {
    return read_file(fmt::format("/dev/fd/{}", fileno(output_.get())));
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> output_;
  pid_t process_ = -1;
  int status_ = 0;
};

/// A job that crashed has failed its case, and a new one goes on with the rest.
bool keep_running(std::vector<std::unique_ptr<Job>>& jobs, const Plan& plan, Tally& tally) {
  bool any = false;
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    any = jobs[at]->is_running() || any;
    if (jobs[at]->take_crash() && ++tally.failed < plan.max_failures) {
      jobs.push_back(std::make_unique<Job>(plan, tally));
    }
  }
  return any;
}

std::shared_ptr<Tally> shared_tally() {
  void* page =
      mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  return {new (page) Tally{}, [](Tally* tally) { munmap(tally, sizeof(Tally)); }};
}

}  // namespace

Plan make_plan(Suite suite, std::uint64_t seed, sim::BuildOptions build) {
  Random random(~seed);
  for (int drawn = 0; drawn < suite.random_architectures; ++drawn) {
    suite.architectures.push_back(random_architecture(random));
    suite.architectures.back().name = fmt::format("random{}", drawn);
  }
  if (suite.architectures.empty()) {
    throw UserError("the suite {} needs `architectures` or `random_architectures`", suite.name);
  }
  return {std::move(suite), seed, std::move(build)};
}

std::int64_t Results::failures() const {
  return std::ranges::count_if(cases, [](const CaseResult& c) { return c.failure.has_value(); });
}

Results run_plan(const Plan& plan, const std::function<void()>& poll) {
  const std::shared_ptr<Tally> tally = shared_tally();
  std::vector<std::unique_ptr<Job>> jobs;
  while (std::ssize(jobs) < plan.jobs) jobs.push_back(std::make_unique<Job>(plan, *tally));

  auto reported = Clock::now();
  std::int64_t shown = 0;
  while (keep_running(jobs, plan, *tally)) {
    if (poll) poll();
    std::this_thread::sleep_for(kPollEvery);
    if (Clock::now() - reported < kProgressEvery || tally->finished == shown) continue;
    shown = tally->finished;
    reported = Clock::now();
    fmt::print(stderr, "{} cases done, {} failed\n", shown, tally->failed.load());
  }
  if (poll) poll();

  Results results;
  for (const std::unique_ptr<Job>& job : jobs) read_records(job->records(), results);
  std::ranges::sort(results.cases, {}, &CaseResult::number);
  return results;
}

}  // namespace synapse::regress
