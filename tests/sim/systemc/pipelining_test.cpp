#include <gtest/gtest.h>

#include <functional>

#include "images.h"

// Expected cycles are worked out from docs/pipelining.md.
namespace synapse::sim {
namespace {

using Command = arch::CommandKind;

arch::Architecture with_registers(arch::Pipeline pipeline, int config_banks = 1) {
  return arch::Architecture(
      {.load_latency = 5, .pipeline = pipeline, .config_banks = config_banks});
}

/// The timing engine and both paths must agree on them.
Outcome counted(const arch::Architecture& arch, const std::function<void(ImageBuilder&)>& write) {
  ImageBuilder builder(arch, 1024);
  write(builder);
  const arch::Image image = builder.finish();
  Outcome timed = run_timing(arch, image);
  expect_same_counts(timed, run_model(arch, image));
  expect_same_counts(timed, run_model(arch, image, {}, {Path::Step}));
  return timed;
}

/// One stream in bank 0, whose address moves by `stride`.
arch::Configuration one_stream(int port, int stride, arch::StreamMode mode = {}) {
  arch::Configuration configuration;
  arch::TileConfiguration& tile = configuration[arch::TileId{0}];
  tile.words[0].streams[port].enable = true;
  tile.streams[port][0] = {.address = {.strides = {stride}}, .mode = mode};
  return configuration;
}

TEST(Pipelining, ALaunchLastsLongerByItsControlAndItsAnswers) {
  const auto overhead = [](arch::Pipeline pipeline) {
    return counted(with_registers(pipeline), [](ImageBuilder& image) { image.launch(1, 0, {9}); })
        .result.counters.fill_drain;
  };
  EXPECT_EQ(overhead({}), 1);
  EXPECT_EQ(overhead({.control = 3}), 4);
  EXPECT_EQ(overhead({.control = 5, .scratchpad = true}), 10);
}

TEST(Pipelining, TheSequencerPaysForJumpsSlowCommandsAndOperandB) {
  const auto added = [](const std::function<void(ImageBuilder&)>& write) {
    const auto cycles = [&](bool pipelined) {
      return counted(with_registers({.sequencer = pipelined}), write).result.counters.cycles;
    };
    constexpr int kFirstFetch = 3;
    return cycles(true) - cycles(false) - kFirstFetch;
  };
  const auto after_a_result = [&](Command kind, int a, int b) {
    return added([&](ImageBuilder& image) {
      image.set(100, 7);
      image.add(kind, 101, a, b);
    });
  };
  EXPECT_EQ(after_a_result(Command::Add, 100, 0), 0);
  EXPECT_EQ(after_a_result(Command::Add, 0, 100), 1);
  EXPECT_EQ(after_a_result(Command::Mul, 100, 0), 1);
  EXPECT_EQ(after_a_result(Command::Div, 100, 100), 34);
  EXPECT_EQ(added([](ImageBuilder& image) {
              image.loop(5);
              image.add(Command::EndLoop);
            }),
            4 * 3);
}

TEST(Pipelining, OnlyAFloatSumWaitsForTheLastOneInItsCell) {
  const auto stalls = [](arch::StreamMode mode, int stride) {
    return counted(with_registers({.scratchpad = true}),
                   [&](ImageBuilder& image) {
                     image.configure(one_stream(arch::kStorePort, stride, mode));
                     image.launch(1, 0, {10});
                   })
        .result.counters.bank_conflict;
  };
  EXPECT_EQ(stalls(arch::StreamMode::AddFloat, 0), 9 * 3);
  EXPECT_EQ(stalls(arch::StreamMode::AddFloat, 1), 0);
  EXPECT_EQ(stalls(arch::StreamMode::AddInt, 0), 0);
}

TEST(Pipelining, EachBeatStallsALaunchThatWantsItsPort) {
  const auto stalls = [](bool shared, int port, Command transfer, int bank) {
    const Outcome outcome =
        counted(with_registers({.scratchpad = shared}), [&](ImageBuilder& image) {
          image.configure(one_stream(port, 1));
          image.launch(1, 0, {300});
          image.transfer(transfer, 0, 500, 20, {bank});
        });
    EXPECT_EQ(outcome.activity.dma_stalls, outcome.result.counters.bank_conflict);
    return outcome.activity.dma_stalls;
  };
  EXPECT_EQ(stalls(true, 0, Command::Store, 0), 20);
  EXPECT_EQ(stalls(true, arch::kStorePort, Command::Load, 0), 20);
  EXPECT_EQ(stalls(true, 0, Command::Load, 0), 0);
  EXPECT_EQ(stalls(true, 0, Command::Store, 1), 0);
  EXPECT_EQ(stalls(false, 0, Command::Store, 0), 0);
}

TEST(Pipelining, ASecondBankLoadsWhileTheArrayRuns) {
  const auto idle_cycles = [](int config_banks, int launches) {
    const Counters counters = counted(with_registers({}, config_banks), [&](ImageBuilder& image) {
                                image.loop(launches);
                                image.configure(one_stream(0, 1));
                                image.launch(1, 0, {200});
                                image.add(Command::EndLoop);
                              }).result.counters;
    return counters.cycles - counters.active - counters.fill_drain;
  };
  // A further launch then adds only the cycle of its own command.
  EXPECT_EQ(idle_cycles(2, 40) - idle_cycles(2, 30), 10);
  EXPECT_GT(idle_cycles(1, 40) - idle_cycles(1, 30), 10 * arch::MainMemory{}.latency);
}

}  // namespace
}  // namespace synapse::sim
