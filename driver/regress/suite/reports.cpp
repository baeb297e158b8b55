#include "driver/regress/suite/reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace synapse::regress {
namespace {

/// XML has no way to write most control characters, nor a byte that is not UTF-8.
std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter < ' ' || letter > '~') {
      escaped += '?';
    } else if (std::string_view("<>&\"'").find(letter) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string coverage_line(const CoverageGroup& group) {
  const std::size_t hit = group.points - group.holes.size();
  return fmt::format("{:<10} {:>6} of {:<6} {:5.1f}%\n", group.name, hit, group.points,
                     100.0 * static_cast<double>(hit) / static_cast<double>(group.points));
}

}  // namespace

std::string text_report(const Plan& plan, const Results& results) {
  std::string text;
  std::set<std::string> architectures;
  std::map<std::string, int> kinds;
  sim::Cycles cycles = 0;
  for (const CaseResult& result : results.cases) {
    architectures.insert(result.architecture);
    ++kinds[result.name.substr(0, result.name.find(' '))];
    cycles += result.cycles;
    if (!result.failure) continue;
    text += fmt::format("case {} ({}, on {}): {}\n", result.number, result.name,
                        result.architecture, *result.failure);
  }
  const std::int64_t failures = results.failures();
  text += fmt::format("{}: {} of {} cases passed{}\n", failures == 0 ? "PASS" : "FAIL",
                      std::ssize(results.cases) - failures, results.cases.size(),
                      failures >= plan.max_failures ? "; stopped at --max-failures" : "");
  text +=
      fmt::format("  suite {}, seed {}, {} cycles on {} architecture{}\n ", plan.suite.name,
                  plan.seed, cycles, architectures.size(), architectures.size() == 1 ? "" : "s");
  for (const auto& [kind, count] : kinds) text += fmt::format(" {} {},", count, kind);
  text.back() = '\n';
  text += fmt::format("  the timing engine took {} of them\n",
                      std::ranges::count(results.cases, true, &CaseResult::timed));
  if (failures > 0) return text + "  add --case N to this command to run one case again\n";
  text += "coverage\n";
  for (const CoverageGroup& group : summarize(results.coverage)) {
    text += "  " + coverage_line(group);
  }
  return text;
}

std::string junit_report(const Plan& plan, const Results& results) {
  std::string cases;
  double seconds = 0;
  for (const CaseResult& result : results.cases) {
    seconds += result.seconds;
    cases += fmt::format(R"(    <testcase classname="{}" name="case {}: {}" time="{:.3f}">)",
                         xml_text(result.architecture), result.number, xml_text(result.name),
                         result.seconds);
    if (result.failure) {
      cases += fmt::format(R"(<failure message="{}">{}</failure>)", xml_text(*result.failure),
                           xml_text(result.folder));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" time="{:.3f}">
    <properties><property name="seed" value="{}"/></properties>
{}  </testsuite>
</testsuites>
)",
                     xml_text(plan.suite.name), results.cases.size(), results.failures(), seconds,
                     plan.seed, cases);
}

std::string coverage_report(const Coverage& coverage) {
  std::string summary;
  std::string holes;
  for (const CoverageGroup& group : summarize(coverage)) {
    summary += coverage_line(group);
    for (const std::string& hole : group.holes) holes += fmt::format("{}: {}\n", group.name, hole);
  }
  return summary + "\nNever hit:\n" + holes;
}

}  // namespace synapse::regress
