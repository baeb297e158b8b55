#include "images.h"

#include <gtest/gtest.h>

#include "arch/encoding.h"

namespace synapse::sim {

using Kind = arch::CommandKind;
namespace reg = arch::reg;

void ImageBuilder::add(Kind kind, int result, int a, int b, std::int32_t value) {
  image_.commands.push_back({kind, static_cast<std::uint8_t>(result), static_cast<std::uint8_t>(a),
                             static_cast<std::uint8_t>(b), value});
}

void ImageBuilder::loop(int count) {
  set(kScratch, count);
  add(Kind::Loop, 0, kScratch);
}

void ImageBuilder::transfer(Kind kind, int main, int local, int length, arch::BankGroup banks) {
  set(reg::kDmaMainAddress, main);
  set(reg::kDmaLocalAddress, local);
  set(reg::kDmaLength, length);
  set(reg::kDmaLocalStep, 1);
  set(reg::kDmaFirstBank, banks.first);
  set(reg::kDmaLog2Banks, banks.log2_size);
  for (int level = 0; level < arch::kDmaLevels; ++level) set(reg::kDmaExtent + level, 1);
  add(kind, kTicket);
}

void ImageBuilder::configure(const arch::Configuration& configuration) {
  const std::vector<std::uint32_t> packets = arch::encode_packets(*arch_, configuration);
  add(Kind::Clear);
  transfer(Kind::Configure, image_.packets_address + image_.packets.size(), 0, packets.size());
  image_.packets.insert(image_.packets.end(), packets.begin(), packets.end());
}

void ImageBuilder::launch(int ii, int drain, std::initializer_list<int> extents) {
  set(reg::kLaunchIi, ii);
  set(reg::kLaunchDrain, drain);
  int number = reg::kLaunchExtent;
  for (int extent : extents) set(number++, extent);
  add(Kind::Launch);
}

arch::Image ImageBuilder::finish(bool halt) {
  if (halt) add(Kind::Halt);
  image_.commands_address = image_.packets_address + image_.packets.size();
  image_.memory_words = image_.commands_address + image_.commands.size() * arch::kCommandWords;
  return image_;
}

Outcome run_model(const arch::Architecture& arch, const arch::Image& image,
                  std::vector<std::uint32_t> data, const ModelOptions& options) {
  data.resize(image.memory_words);
  const auto engine = make_systemc_engine(arch, options);
  const RunResult result = engine->run(image, data, {});
  return {result, std::move(data), engine->launch_counts(), engine->activity()};
}

Outcome run_timing(const arch::Architecture& arch, const arch::Image& image) {
  const auto engine = make_timing_engine(arch);
  const RunResult result = engine->run(image, {}, {});
  return {result, {}, engine->launch_counts(), engine->activity()};
}

void expect_same_counts(const Outcome& one, const Outcome& other) {
  ASSERT_EQ(one.result.failure, other.result.failure);
  if (one.result.failure) return;
  const Counters& c = one.result.counters;
  EXPECT_EQ(c.cycles, other.result.counters.cycles);
  EXPECT_TRUE(c == other.result.counters);
  EXPECT_EQ(c.cycles,
            c.active + c.fill_drain + c.bank_conflict + c.configure + c.dma + c.sequencer);
  const auto events = [](const Activity& activity) {
    std::vector counts = {activity.stream_reads, activity.stream_writes, activity.dma_words,
                          activity.commands, activity.dma_stalls};
    for (const ProgramUse& use : activity.programs) {
      counts.insert(counts.end(), {use.launches, use.iterations});
    }
    return counts;
  };
  EXPECT_EQ(events(one.activity), events(other.activity));
}

}  // namespace synapse::sim
