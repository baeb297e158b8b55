#include "driver/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

namespace synapse::driver {
namespace {

using Json = nlohmann::json;

bool is_launch(const sim::Interval& interval) { return interval.command == "launch"; }

/// Track 0 is the array's. Transfers overlap, so each takes the first further track that is free.
std::vector<int> assign_tracks(const std::vector<sim::Interval>& intervals) {
  std::vector<int> tracks;
  std::vector<sim::Cycles> busy_until;
  for (const sim::Interval& interval : intervals) {
    if (is_launch(interval)) {
      tracks.push_back(0);
      continue;
    }
    const std::size_t track =
        std::ranges::find_if(busy_until, [&](sim::Cycles end) { return end <= interval.begin; }) -
        busy_until.begin();
    busy_until.resize(std::max(busy_until.size(), track + 1));
    busy_until[track] = interval.end;
    tracks.push_back(static_cast<int>(track) + 1);
  }
  return tracks;
}

Json describe_word(const arch::Architecture& arch, const arch::Tile& tile, int slot,
                   const arch::ControlWord& word) {
  std::vector<int> links;
  for (std::size_t port = 0; port < tile.outputs.size(); ++port) {
    if (word.outputs[port].kind == arch::Source::Kind::None) continue;
    links.push_back(arch::index(tile.outputs[port]));
  }
  std::vector<std::string> streams;
  for (int port = 0; port < arch::kStreamPorts; ++port) {
    if (word.streams[port].enable)
      streams.emplace_back(port == arch::kStorePort ? "store" : "load");
  }
  return {{"tile", &tile - arch.tiles().data()},
          {"slot", slot},
          {"operation", word.opcode == arch::Opcode::Nop ? "" : arch.operation(word.opcode).name},
          {"streams", streams},
          {"links", links}};
}

Json describe_program(const arch::Architecture& arch, const sim::ProgramUse& use) {
  Json words = Json::array();
  for (const auto& [tile, configuration] : *use.configuration) {
    for (const auto& [slot, word] : configuration.words) {
      if (slot < use.ii) words.push_back(describe_word(arch, arch.tile(tile), slot, word));
    }
  }
  return {{"ii", use.ii},
          {"launches", use.launches},
          {"iterations", use.iterations},
          {"words", std::move(words)}};
}

}  // namespace

void append(sim::Activity& total, const sim::Activity& stage, sim::Cycles start) {
  total.programs.insert(total.programs.end(), stage.programs.begin(), stage.programs.end());
  total.stream_reads += stage.stream_reads;
  total.stream_writes += stage.stream_writes;
  total.dma_words += stage.dma_words;
  total.commands += stage.commands;
  total.dma_stalls += stage.dma_stalls;
  for (sim::Interval interval : stage.intervals) {
    if (total.intervals.size() == kMaxIntervals) break;
    interval.begin += start;
    interval.end += start;
    total.intervals.push_back(interval);
  }
}

std::string to_perfetto(const sim::Activity& activity) {
  const std::vector<int> tracks = assign_tracks(activity.intervals);
  std::vector<std::string> events;
  const auto add = [&](const Json& event) { events.push_back(event.dump()); };
  const bool cut = activity.intervals.size() == kMaxIntervals;
  const std::string title =
      fmt::format("Synapse, 1 us = 1 cycle{}",
                  cut ? fmt::format(", the first {} events only", kMaxIntervals) : "");
  add({{"ph", "M"}, {"pid", 1}, {"name", "process_name"}, {"args", {{"name", title}}}});
  for (int track = 0, last = tracks.empty() ? 0 : std::ranges::max(tracks); track <= last;
       ++track) {
    add({{"ph", "M"},
         {"pid", 1},
         {"tid", track + 1},
         {"name", "thread_name"},
         {"args", {{"name", track == 0 ? "array" : "dma"}}}});
  }
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const sim::Interval& interval = activity.intervals[i];
    Json details = {{is_launch(interval) ? "iterations" : "words", interval.amount}};
    if (is_launch(interval)) details["bank_conflict"] = interval.stalls;
    add({{"ph", "X"},
         {"pid", 1},
         {"tid", tracks[i] + 1},
         {"name", interval.command},
         {"ts", interval.begin},
         {"dur", interval.end - interval.begin},
         {"args", details}});
  }
  return fmt::format("{{\"traceEvents\": [\n{}\n]}}\n", fmt::join(events, ",\n"));
}

std::string to_profile(const arch::Architecture& arch, const sim::Activity& activity) {
  Json profile;
  for (const char* list : {"tiles", "links", "programs", "intervals"})
    profile[list] = Json::array();
  for (const arch::Tile& tile : arch.tiles()) {
    profile["tiles"].push_back({{"x", tile.at.x}, {"y", tile.at.y}, {"memory", tile.has_memory()}});
  }
  for (const arch::Link& link : arch.links()) {
    profile["links"].push_back({{"from", &arch.tile(link.from) - arch.tiles().data()},
                                {"to", &arch.tile(link.to) - arch.tiles().data()}});
  }
  for (const sim::ProgramUse& use : activity.programs) {
    profile["programs"].push_back(describe_program(arch, use));
  }
  for (const sim::Interval& interval : activity.intervals) {
    profile["intervals"].push_back(
        {interval.command, interval.begin, interval.end, interval.amount});
  }
  return profile.dump();
}

}  // namespace synapse::driver
