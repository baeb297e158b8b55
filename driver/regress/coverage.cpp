#include "driver/regress/coverage.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <string_view>

#include "arch/encoding.h"
#include "rtl/ports.h"
#include "support/files.h"

namespace synapse::regress {
namespace {

using Kind = arch::Source::Kind;

constexpr std::array kSourceNames = {"none",     "zero",       "immediate", "result",
                                     "quotient", "stationary", "tap",       "load0",
                                     "load1",    "input",      "file",      "delayed"};
constexpr std::array kCauses = {&sim::Counters::active,        &sim::Counters::fill_drain,
                                &sim::Counters::bank_conflict, &sim::Counters::configure,
                                &sim::Counters::dma,           &sim::Counters::sequencer};

std::string cause_bin(std::size_t cause) {
  return fmt::format("cycles: {}", rtl::kCounterNames[1 + cause]);
}

/// Whether the tile has the hardware behind a source.
bool has_source(const arch::Architecture& arch, const arch::Tile& tile, arch::Source source) {
  if (source.kind == Kind::Input) return source.index < std::ssize(tile.inputs);
  if (source.kind == Kind::File) return source.index < tile.register_files;
  if (source.kind == Kind::Load0 || source.kind == Kind::Load1) return tile.has_memory();
  if (source.kind != Kind::Quotient && source.kind != Kind::Delayed) return true;
  return std::ranges::any_of(arch::kOpcodes, [&](arch::Opcode opcode) {
    return tile.supports(opcode) && arch::result_source(arch, opcode) == source;
  });
}

/// The crossbar's routes that a word makes on a tile, to the sinks that the tile has.
std::vector<std::string> routes(const arch::Architecture& arch, const arch::Tile& tile,
                                const arch::ControlWord& word) {
  std::vector<std::string> bins;
  const auto add = [&](std::string_view sink, arch::Source source) {
    if (!has_source(arch, tile, source)) return;
    bins.push_back(
        fmt::format("route: {} to {}", kSourceNames[static_cast<int>(source.kind)], sink));
  };
  add("operand a", word.operands[0]);
  add("operand b", word.operands[1]);
  add("operand c", word.operands[2]);
  add("tapped", word.tapped);
  if (word.restart.threshold != 0) add("initial", word.initial);
  if (word.capture.threshold != 0) add("captured", word.captured);
  if (tile.has_memory() && word.streams[arch::kStorePort].enable) add("stored", word.stored);
  for (int port = 0; port < arch::kStreamPorts && tile.has_indexed_memory(); ++port) {
    if (word.streams[port].enable) add(fmt::format("index {}", port), word.streams[port].index);
  }
  for (std::size_t port = 0; port < tile.outputs.size(); ++port) {
    add(fmt::format("output {}", port), word.outputs[port]);
  }
  for (int file = 0; file < tile.register_files; ++file) {
    add(fmt::format("file {}", file), word.files[file].write);
  }
  return bins;
}

arch::ControlWord word_that_routes_everywhere(const arch::Architecture& arch, arch::Source source) {
  const arch::PortControl port{.enable = true, .index = source};
  return {.operands = {source, source, source},
          .restart = {1},
          .initial = source,
          .capture = {1},
          .captured = source,
          .tapped = source,
          .streams = {port, port, port},
          .stored = source,
          .outputs = std::vector(arch.ports(), source),
          .files = std::vector(arch.register_files(), arch::FileControl{source})};
}

/// Verilator writes a point as `C '` and fields, each as \1 key \2 value, then `' ` and its count.
std::string_view field(std::string_view line, std::string_view key) {
  const std::size_t start = line.find(fmt::format("\1{}\2", key));
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + key.size() + 2);
  return line.substr(0, std::min(line.find('\1'), line.rfind('\'')));
}

}  // namespace

void merge(Coverage& total, const Coverage& more) {
  for (const auto& [point, count] : more) total[point] += count;
}

void add_verilator_counts(Coverage& coverage, const std::filesystem::path& file) {
  std::istringstream lines(read_file(file));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("C '")) continue;
    const std::string point =
        field(line, "page").starts_with("v_toggle")
            ? fmt::format("toggle: {} {}", field(line, "f"), field(line, "o"))
            : fmt::format("line: {}:{}:{} {}", field(line, "f"), field(line, "l"), field(line, "n"),
                          field(line, "o"));
    coverage[point] += std::stoull(line.substr(line.rfind(' ')));
  }
}

FunctionalCoverage::FunctionalCoverage(const arch::Architecture& arch) {
  for (const arch::Tile& tile : arch.tiles()) {
    for (const arch::Operation& operation : arch.operations()) {
      if (tile.supports(operation.opcode)) bins_[fmt::format("operation: {}", operation.name)];
    }
    for (std::size_t kind = 0; kind < kSourceNames.size(); ++kind) {
      const arch::ControlWord word = word_that_routes_everywhere(arch, {static_cast<Kind>(kind)});
      for (const std::string& route : routes(arch, tile, word)) bins_[route];
    }
  }
  for (std::size_t code = 0; code < arch::command_names().size(); ++code) {
    if (arch::has_command(arch, static_cast<arch::CommandKind>(code)))
      bins_[fmt::format("command: {}", arch::command_names()[code])];
  }
  for (std::size_t cause = 0; cause < kCauses.size(); ++cause) bins_[cause_bin(cause)];
  for (const char* ending : {"ending: halt", "ending: hang", "ending: fault"}) bins_[ending];
}

void FunctionalCoverage::control_word(const arch::Architecture& arch, const arch::Tile& tile,
                                      std::span<const std::uint32_t> bits) {
  const std::string_view bytes(reinterpret_cast<const char*>(bits.data()), bits.size_bytes());
  if (!seen_words_.insert(fmt::format("{} {}", index(tile.id), bytes)).second) return;
  const arch::ControlWord word = arch::decode_control_word(arch, bits);
  if (tile.supports(word.opcode)) {
    ++bins_[fmt::format("operation: {}", arch.operation(word.opcode).name)];
  }
  for (const std::string& route : routes(arch, tile, word)) ++bins_[route];
}

void FunctionalCoverage::command(arch::CommandKind kind) {
  const auto code = static_cast<std::size_t>(kind);
  if (code >= arch::command_names().size()) return;
  ++bins_[fmt::format("command: {}", arch::command_names()[code])];
}

void FunctionalCoverage::run(const sim::RunResult& result) {
  seen_words_.clear();
  for (std::size_t cause = 0; cause < kCauses.size(); ++cause) {
    bins_[cause_bin(cause)] += result.counters.*kCauses[cause];
  }
  const std::string ending = result.failure.value_or("halt");
  ++bins_["ending: " + ending.substr(0, ending.find(':'))];
}

std::vector<CoverageGroup> summarize(const Coverage& coverage) {
  std::vector<CoverageGroup> groups;
  for (const auto& [point, count] : coverage) {
    const std::size_t colon = point.find(": ");
    if (groups.empty() || groups.back().name != point.substr(0, colon)) {
      groups.push_back({point.substr(0, colon)});
    }
    ++groups.back().points;
    if (count == 0) groups.back().holes.push_back(point.substr(colon + 2));
  }
  return groups;
}

}  // namespace synapse::regress
