#include "driver/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace synapse::driver {
namespace {

using sim::Counters;

constexpr int kJsonVersion = 1;

constexpr std::pair<const char*, std::uint64_t Counters::*> kCounters[] = {
    {"dma", &Counters::dma},
    {"bank_conflict", &Counters::bank_conflict},
    {"fill_drain", &Counters::fill_drain},
    {"configure", &Counters::configure},
    {"sequencer", &Counters::sequencer},
    {"cycles", &Counters::cycles},
    {"active_cycles", &Counters::active},
    {"dram_read_bytes", &Counters::read_bytes},
    {"dram_write_bytes", &Counters::write_bytes},
    {"config_bytes", &Counters::config_bytes},
};
constexpr auto kStalls = std::span(kCounters).first(5);

const char* name(Verdict verdict) {
  constexpr const char* kNames[] = {"pass", "fail", "skipped"};
  return kNames[static_cast<int>(verdict)];
}

double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

std::uint64_t divide_up(std::uint64_t amount, std::uint64_t rate) {
  return (amount + rate - 1) / rate;
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string describe(const codegen::KernelSummary& kernel) {
  if (!kernel.on_array) {
    return fmt::format("{}: on the host, and not in the cycle count: {}", kernel.name,
                       kernel.reason);
  }
  std::string text =
      fmt::format("{}: II {} (res_mii {}, rec_mii {}{}{})", kernel.name, kernel.ii, kernel.res_mii,
                  kernel.rec_mii, kernel.limit.empty() ? "" : "; ", kernel.limit);
  if (kernel.unroll > 1) text += fmt::format(", unrolled {} times", kernel.unroll);
  if (!kernel.dataflow.empty()) text += ", dataflow " + kernel.dataflow;
  if (!kernel.blocks.empty()) text += ", blocks " + kernel.blocks;
  return text;
}

std::string describe_check(const Report& report) {
  if (report.check == Verdict::Fail) return "FAIL";
  return fmt::format(
      "{}{}", report.check == Verdict::Pass ? "pass: equals the reference" : "skipped",
      report.engines.size() > 1 ? "; model and RTL agree in every cycle count and bit" : "");
}

std::string describe_stalls(const Counters& counters) {
  std::vector<std::string> parts;
  for (const auto& [cause, counter] : kStalls) {
    parts.push_back(fmt::format("{} {}", cause, grouped(counters.*counter)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_bounds(const Report& report) {
  const auto part = [&](const char* what, sim::Cycles bound) {
    return fmt::format("{:.2f} times the {} bound of {}", ratio(report.counters().cycles, bound),
                       what, grouped(bound));
  };
  const std::string bandwidth = part("bandwidth", report.bandwidth_bound());
  return report.macs == 0 ? bandwidth : part("compute", report.compute_bound()) + "; " + bandwidth;
}

std::string describe_times(const Report& report) {
  std::string times = fmt::format("compile {:.3f} s", report.compile_seconds);
  for (const EngineReport& engine : report.engines) {
    times += fmt::format(", {} {:.3f} s", engine.name, engine.seconds);
  }
  return times;
}

nlohmann::ordered_json to_json(const codegen::KernelSummary& kernel) {
  nlohmann::ordered_json json = {
      {"name", kernel.name},       {"placed", kernel.on_array ? "array" : "host"},
      {"ii", kernel.ii},           {"res_mii", kernel.res_mii},
      {"rec_mii", kernel.rec_mii}, {"unroll", kernel.unroll}};
  for (const auto& [key, text] : {std::pair{"reason", &kernel.reason},
                                  {"limit", &kernel.limit},
                                  {"dataflow", &kernel.dataflow},
                                  {"blocks", &kernel.blocks}}) {
    if (!text->empty()) json[key] = *text;
  }
  return json;
}

}  // namespace

std::span<const std::pair<const char*, std::uint64_t Counters::*>> counter_fields() {
  return kCounters;
}

void add(EngineReport& total, const sim::RunResult& stage) {
  for (const auto& [key, counter] : kCounters) total.counters.*counter += stage.counters.*counter;
  total.seconds += stage.seconds;
}

double Report::utilization() const {
  return ratio(macs, static_cast<double>(counters().cycles) * tiles);
}

sim::Cycles Report::compute_bound() const { return divide_up(macs, tiles); }

sim::Cycles Report::bandwidth_bound() const {
  return divide_up(std::min(parameter_bytes, counters().read_bytes + counters().write_bytes),
                   bytes_per_cycle);
}

std::string to_text(const Report& report) {
  std::string text = fmt::format("{} on {}\n", report.kernel, report.architecture);
  const auto line = [&](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<13}{}\n", label, value);
  };
  const Counters& counters = report.counters();
  line("check", describe_check(report));
  for (const std::string& failure : report.failures) line("", failure);
  if (report.tiles == 0) {
    line("time", describe_times(report));
    return text;
  }
  line("cycles", grouped(counters.cycles));
  line("utilization", fmt::format("{:.1f}% ({} multiply-adds on {} tiles)",
                                  100 * report.utilization(), grouped(report.macs), report.tiles));
  line("stalls", describe_stalls(counters));
  if (report.bandwidth_bound() > 0) line("bounds", describe_bounds(report));
  line("main memory", fmt::format("{} bytes read, {} written", grouped(counters.read_bytes),
                                  grouped(counters.write_bytes)));
  if (!report.energy.empty()) {
    line("energy", fmt::format("{:.3g} J, an estimate", 1e-12 * total_picojoules(report.energy)));
  }
  for (const codegen::KernelSummary& kernel : report.kernels) line("kernel", describe(kernel));
  line("time", describe_times(report));
  return text;
}

std::string to_json(const Report& report) {
  nlohmann::ordered_json json = {{"version", kJsonVersion},
                                 {"kernel", report.kernel},
                                 {"architecture", report.architecture},
                                 {"check", name(report.check)},
                                 {"failures", report.failures},
                                 {"macs", report.macs},
                                 {"tiles", report.tiles},
                                 {"bytes_per_cycle", report.bytes_per_cycle},
                                 {"utilization", report.utilization()},
                                 {"compile_seconds", report.compile_seconds}};
  for (const auto& [key, counter] : std::span(kCounters).subspan(kStalls.size())) {
    json[key] = report.counters().*counter;
  }
  for (const auto& [key, counter] : kStalls) json["stalls"][key] = report.counters().*counter;
  if (report.tiles > 0)
    json["bounds"] = {{"compute", report.compute_bound()}, {"bandwidth", report.bandwidth_bound()}};
  if (!report.energy.empty()) json["energy_pj"] = total_picojoules(report.energy);
  for (const auto& [event, amount] : report.energy) {
    json["energy"][event] = {{"count", amount.count}, {"pj", amount.picojoules}};
  }
  json["kernels"] = nlohmann::ordered_json::array();
  for (const codegen::KernelSummary& kernel : report.kernels) {
    json["kernels"].push_back(to_json(kernel));
  }
  for (const EngineReport& engine : report.engines) {
    json["engines"][engine.name] = {{"cycles", engine.counters.cycles},
                                    {"seconds", engine.seconds}};
  }
  return json.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace synapse::driver
