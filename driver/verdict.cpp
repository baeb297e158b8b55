#include "driver/verdict.h"

#include <algorithm>

#include "driver/arguments.h"
#include "driver/native_check.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

/// Even in made-up data, the terms that a sum of a million lacks may happen to cancel.
constexpr int kMostReruns = 3;
/// Far from the seeds that users pick.
constexpr std::uint64_t kFirstRerunSeed = 0x5eed'0000'0000;

/// The inputs, with seeded floats of either sign in the place of their own.
std::vector<Tensor> with_made_up_floats(const Source& source,
                                        std::span<const ir::TensorView> inputs,
                                        std::uint64_t seed) {
  Source unseeded = source;
  unseeded.function.initial.clear();
  std::vector<Tensor> tensors = make_tensors(unseeded, seed);
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    if (!ir::is_float(inputs[at].type)) tensors[at] = copy_of(inputs[at]);
  }
  return tensors;
}

}  // namespace

RunCheck::RunCheck(const Source& source, std::span<const ir::TensorView> inputs,
                   const ir::Latitude& latitude, const std::function<void()>& poll)
    : source_(&source),
      inputs_(inputs),
      latitude_(latitude),
      poll_(poll),
      expectation_(source, inputs, poll, latitude) {}

std::vector<std::string> RunCheck::faults(std::span<const ir::TensorView> outputs,
                                          const Rerun& rerun) {
  const Findings findings = expectation_.compare(outputs);
  bounded_ |= findings.bounded;
  max_error_ = std::max(max_error_.value_or(0), findings.max_error);
  if (!findings.wrong.empty() || (findings.unlikely.empty() && !findings.hides_terms)) {
    return findings.wrong;
  }
  std::vector<std::string> lines = faults_on_made_up_data(rerun);
  if (!lines.empty())
    lines.insert(lines.begin(), findings.unlikely.begin(), findings.unlikely.end());
  return lines;
}

std::vector<std::string> RunCheck::faults_on_made_up_data(const Rerun& rerun) const {
  for (int round = 0; round < kMostReruns; ++round) {
    std::vector<Tensor> inputs = with_made_up_floats(*source_, inputs_, kFirstRerunSeed + round);
    const std::vector<ir::TensorView> views = views_of(inputs);
    std::optional<Expectation> expectation;
    try {
      expectation.emplace(*source_, views, poll_, latitude_);
    } catch (const UserError&) {
      return {};  // The kernel makes subscripts of its floats, so only the user's data suits it.
    }
    std::vector<Tensor> outputs = inputs;
    expectation->spoil_outputs(views_of(outputs));
    const std::optional<std::string> failure = rerun(views_of(outputs));
    Findings findings = failure ? Findings{{*failure}} : expectation->compare(views_of(outputs));
    std::ranges::move(findings.unlikely, std::back_inserter(findings.wrong));
    for (std::string& line : findings.wrong) {
      line.insert(0, "run again on made-up data, which shows what the given data may hide: ");
    }
    if (!findings.wrong.empty() || !findings.hides_terms) return findings.wrong;
  }
  return {};
}

void RunCheck::conclude(Report& report) const {
  std::ranges::move(native_faults(*source_, inputs_, poll_), std::back_inserter(report.failures));
  report.check = report.failures.empty() ? Verdict::Pass : Verdict::Fail;
  if (!max_error_) return;
  report.comparison = bounded_ ? Comparison::Bounded : Comparison::Exact;
  report.max_error = *max_error_;
}

}  // namespace synapse::driver
