#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "driver/regress/suite/runner.h"

namespace synapse::regress {

std::string text_report(const Plan& plan, const Results& results);
std::string junit_report(const Plan& plan, const Results& results);
/// Every point that was never hit, a line each.
std::string coverage_report(const Coverage& coverage);

/// Shrinks a lockstep failure, and leaves in `folder` the case, its listing, a waveform and the
/// command that replays it. Returns what to tell the user.
std::string save_failure(const Plan& plan, const CaseResult& result,
                         const std::filesystem::path& folder, const std::function<void()>& poll);

/// Runs a case that `save_failure` left.
std::optional<Mismatch> replay(const std::filesystem::path& folder, const sim::BuildOptions& build,
                               const std::function<void()>& poll);

}  // namespace synapse::regress
