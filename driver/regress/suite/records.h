#pragma once

#include <string>

#include "driver/regress/suite/runner.h"

// Everything that a regression writes or reads as JSON.
namespace synapse::regress {

/// One line each, from a job to the process that started it.
std::string to_record(const CaseResult& result);
std::string coverage_record(const Coverage& coverage);
std::string error_record(const std::string& message);
/// A later record of a case replaces an earlier one. Throws UserError for an error's record.
void read_records(const std::string& lines, Results& results);

std::string json_report(const Plan& plan, const Results& results);

std::string case_to_json(const Case& test);
/// Throws UserError, naming `origin`, for anything that `case_to_json` would not write.
Case case_from_json(const std::string& text, const std::string& origin);

}  // namespace synapse::regress
