#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "arch/encoding.h"
#include "images.h"
#include "support/error.h"
#include "support/files.h"

// Expected cycles are worked out from docs/hardware.md.
namespace synapse::sim {
namespace {

using Kind = arch::CommandKind;
using From = arch::Source::Kind;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

constexpr arch::TileId kCorner{0};

/// The corner tile stores `load0` + its immediate: from bank 0 to bank 1, at the iteration's row.
arch::Configuration add_immediate(std::uint32_t immediate) {
  arch::Configuration configuration;
  arch::TileConfiguration& tile = configuration[kCorner];
  tile.words[0] = {.immediate = immediate,
                   .opcode = arch::Opcode::Add,
                   .operands = {{{From::Load0}, {From::Immediate}}},
                   .streams = {{{true}, {}, {true}}},
                   .stored = {From::Result}};
  tile.streams[0][0] = {.address = {.strides = {1}}};
  tile.streams[arch::kStorePort][0] = {.address = {.strides = {1}}, .banks = {1}, .stage = 1};
  return configuration;
}

/// Words 0 to 3 go through the array to words 4 to 7.
arch::Image pass_through(const arch::Architecture& arch, const arch::Configuration& configuration) {
  ImageBuilder builder(arch, 8);
  builder.configure(configuration);
  builder.transfer(Kind::Load, 0, 0, 4);
  builder.wait_for_transfers();
  builder.launch(1, 1, {4});
  builder.add(Kind::WaitArray);
  builder.transfer(Kind::Store, 4, 0, 4, {1});
  return builder.finish();
}

std::vector<std::uint32_t> results(const Outcome& outcome) {
  return {outcome.memory.begin() + 4, outcome.memory.begin() + 8};
}

TEST(Model, CountsBootAndHalt) {
  const arch::Architecture arch;
  // Offered and accepted in cycle 1, answered in 52, complete from 53, where the halt runs.
  EXPECT_EQ(run_model(arch, ImageBuilder(arch, 0).finish()).result.counters,
            (Counters{.cycles = 54, .configure = 52, .sequencer = 2, .config_bytes = 8}));
}

TEST(Model, CarriesCreditBetweenTheBeatsOfARun) {
  const arch::Architecture arch({.main_memory = {.bytes_per_cycle = 12, .latency = 3}});
  ImageBuilder builder(arch, 32);
  builder.transfer(Kind::Load, 0, 0, 17, {0, 3});
  // 32, 64 and 68 bytes are paid for after 3, 6 and 6 cycles; the last beat needs its own cycle.
  EXPECT_EQ(run_model(arch, builder.finish()).result.counters.dma, 7 + 1 + 3);
}

TEST(Model, RunsALaunchOnBothPaths) {
  const arch::Architecture arch;
  const arch::Image image = pass_through(arch, add_immediate(10));
  for (Path path : {Path::Auto, Path::Step}) {
    const Outcome outcome = run_model(arch, image, {1, 2, 3, 4}, {path});
    EXPECT_THAT(results(outcome), ElementsAre(11, 12, 13, 14));
    EXPECT_EQ(outcome.result.counters.active, 4);
    EXPECT_EQ(outcome.result.counters.fill_drain, 2);
    EXPECT_EQ(outcome.launches.batched, path == Path::Auto);
    EXPECT_EQ(outcome.launches.stepped, path == Path::Step);
  }
}

TEST(Model, StallsForEachFurtherRoundAtABank) {
  const arch::Architecture arch;
  arch::Configuration configuration = add_immediate(0);
  configuration[kCorner].words[0].streams[1].enable = true;
  const arch::Image image = pass_through(arch, configuration);
  EXPECT_EQ(run_model(arch, image).result.counters.bank_conflict, 4);
  EXPECT_EQ(run_timing(arch, image).result.counters.bank_conflict, 4);
}

TEST(Model, LoadsWhatTheLaunchItselfStored) {
  const arch::Architecture arch;
  arch::Configuration configuration = add_immediate(10);
  configuration[kCorner].streams[0][0] = {.address = {.base = -2, .strides = {1}}, .banks = {1}};
  const Outcome outcome = run_model(arch, pass_through(arch, configuration));
  EXPECT_THAT(results(outcome), ElementsAre(10, 10, 20, 20));
  EXPECT_EQ(outcome.launches.batched, 1);
}

TEST(Model, ALaunchThatRacesWithALoadSeesItsBeatsArrive) {
  const arch::Architecture arch({.main_memory = {.bytes_per_cycle = 2, .latency = 1}});
  ImageBuilder builder(arch, 8);
  builder.configure(add_immediate(10));
  builder.launch(1, 1, {4});
  builder.add(Kind::WaitArray);
  builder.transfer(Kind::Load, 0, 0, 4);  // In cycle c: word i is written in c + 4 + 2 i.
  for (int i = 0; i < 4; ++i) builder.set(ImageBuilder::kScratch, 0);
  builder.add(Kind::Launch);  // In c + 5: word i is read in c + 7 + i.
  builder.add(Kind::WaitArray);
  builder.transfer(Kind::Store, 4, 0, 4, {1});
  const Outcome outcome = run_model(arch, builder.finish(), {1, 2, 3, 4});
  EXPECT_THAT(results(outcome), ElementsAre(11, 12, 13, 10));
  EXPECT_EQ(outcome.launches.stepped, 1);
}

TEST(Model, BuffersThatShareOnlyARowDoNotRace) {
  const arch::Architecture arch;
  constexpr arch::BankGroup kPair{2, 1};
  arch::Configuration configuration = add_immediate(10);
  configuration[kCorner].streams[0][0].banks = kPair;
  for (int first_loaded : {2, 3}) {
    ImageBuilder builder(arch, 8);
    builder.configure(configuration);
    builder.wait_for_transfers();
    builder.transfer(Kind::Load, 0, first_loaded, 4, kPair);
    builder.launch(1, 60, {3});
    EXPECT_EQ(run_model(arch, builder.finish()).launches.stepped, first_loaded == 2);
  }
}

TEST(Model, ABoundImmediateLastsUntilItsWordIsConfigured) {
  const arch::Architecture arch;
  for (const bool configures_again : {false, true}) {
    ImageBuilder builder(arch, 8);
    builder.configure(add_immediate(10));
    builder.transfer(Kind::Bind, 0, arch::encode(arch::PacketHeader{}), 1);
    if (configures_again) builder.transfer(Kind::Configure, 8, 0, arch::kPacketWords);
    builder.launch(1, 1, {4});
    builder.add(Kind::WaitArray);
    builder.transfer(Kind::Store, 4, 0, 4, {1});
    EXPECT_THAT(results(run_model(arch, builder.finish(), {77})),
                testing::Each(configures_again ? 10 : 77));
  }
}

TEST(Model, EnginesKeepTheirOwnScratchpadsBetweenRuns) {
  const arch::Architecture arch;
  const auto one_transfer = [&](Kind kind) {
    ImageBuilder builder(arch, 1);
    builder.transfer(kind, 0, 5, 1);
    return builder.finish();
  };
  const std::array engines = {make_systemc_engine(arch), make_systemc_engine(arch)};
  std::vector<std::uint32_t> memory(one_transfer(Kind::Load).memory_words);
  for (int i = 0; i < 2; ++i) {
    memory[0] = 40 + i;
    engines[i]->run(one_transfer(Kind::Load), memory, {});
  }
  for (int i = 0; i < 2; ++i) {
    engines[i]->run(one_transfer(Kind::Store), memory, {});
    EXPECT_EQ(memory[0], 40 + i);
  }
}

TEST(Model, FailuresNameTheirCommand) {
  const arch::Architecture arch;
  const auto failure = [&](auto write, bool halt = true) {
    ImageBuilder builder(arch, 4);
    write(builder);
    const arch::Image image = builder.finish(halt);
    EXPECT_EQ(count_cycles(image, arch), std::nullopt);
    const Outcome outcome = run_model(arch, image);
    expect_same_counts(outcome, run_timing(arch, image));
    return outcome.result.failure;
  };
  EXPECT_THAT(failure([](auto& b) { b.add(Kind::WaitDma, 0, 0, 0, 2); }),
              Optional(AllOf(HasSubstr("hang"), HasSubstr("command 0 (wait_dma 2)"))));
  EXPECT_THAT(failure([](auto& b) { b.transfer(Kind::Store, 4000, 0, 1); }),
              Optional(AllOf(HasSubstr("word 4000"), HasSubstr("command 9"))));
  EXPECT_THAT(failure([](auto& b) { b.add(Kind::EndLoop); }), Optional(HasSubstr("no open loop")));
  EXPECT_THAT(failure([](auto& b) { b.add(Kind{99}); }), Optional(HasSubstr("unknown command 99")));
  EXPECT_THAT(failure([](auto& b) { b.set(1, 1); }, false), Optional(HasSubstr("no halt")));
  EXPECT_THAT(failure([](auto& b) {
                for (int i = 0; i <= arch::kSequencerLoops; ++i) b.loop(1);
              }),
              Optional(HasSubstr("16 open loops")));
}

TEST(Model, AnEndlessLaunchStopsAtTheLimitOrThePollAndTheEngineRunsAgain) {
  const arch::Architecture arch;
  ImageBuilder builder(arch, 8);
  builder.configure(add_immediate(1));
  builder.launch(1, 0, {1 << 30, 1 << 20});
  const arch::Image endless = builder.finish();
  const arch::Image brief = pass_through(arch, add_immediate(1));
  std::vector<std::uint32_t> memory(brief.memory_words);
  for (Path path : {Path::Auto, Path::Step}) {
    const auto engine = make_systemc_engine(arch, {path});
    EXPECT_THAT(engine->run(endless, memory, {.cycle_limit = 1000}).failure,
                Optional(HasSubstr("limit of 1000 cycles")));
    EXPECT_THROW(engine->run(endless, memory, {.poll = [] { throw std::range_error("stop"); }}),
                 std::range_error);
    EXPECT_EQ(engine->run(brief, memory, {}).counters.cycles, count_cycles(brief, arch));
  }
}

TEST(Model, TheCycleLimitAllowsExactlyThatMany) {
  const arch::Architecture arch;
  const arch::Image image = pass_through(arch, add_immediate(1));
  const Cycles cycles = run_model(arch, image).result.counters.cycles;
  EXPECT_EQ(count_cycles(image, arch, cycles), cycles);
  EXPECT_EQ(count_cycles(image, arch, cycles - 1), std::nullopt);
}

TEST(Model, WritesAWaveformInTimeOrder) {
  const arch::Architecture arch({.columns = 2, .rows = 2});
  const arch::Image image = pass_through(arch, add_immediate(0b1010'0000));
  std::vector<std::uint32_t> memory(image.memory_words, 0b101);
  const std::filesystem::path path = testing::TempDir() + "synapse_model_test.vcd";
  const RunResult result = make_systemc_engine(arch)->run(image, memory, {.trace = path});
  const std::string text = read_file(path);
  std::filesystem::remove(path);
  EXPECT_THAT(text, AllOf(HasSubstr("$scope module tile_1_1"), HasSubstr("\nb10100101 ")));
  std::vector<Cycles> times;
  for (std::size_t at = 0; (at = text.find("\n#", at + 1)) != std::string::npos;) {
    times.push_back(std::stoull(text.substr(at + 2, 20)));
  }
  EXPECT_EQ(std::ranges::adjacent_find(times, std::greater_equal()), times.end());
  EXPECT_GE(times.back(), result.counters.cycles);
}

TEST(Timing, RefusesOnlyWhereCyclesDependOnData) {
  const arch::Architecture arch;
  arch::Configuration configuration = add_immediate(0);
  arch::TileConfiguration& tile = configuration[kCorner];
  tile.words[0].streams[1] = {.enable = true, .index = {From::Load0}};
  tile.streams[1][0].banks = {.first = 4, .log2_size = 2};
  const arch::Image apart = pass_through(arch, configuration);
  expect_same_counts(run_timing(arch, apart), run_model(arch, apart, {3, 1, 4, 1}));

  tile.streams[1][0].banks.first = 0;
  EXPECT_THAT([&] { run_timing(arch, pass_through(arch, configuration)); },
              testing::ThrowsMessage<UserError>(HasSubstr("tile (0,0)")));

  for (const bool overwrites : {false, true}) {
    ImageBuilder builder(arch, 8);
    builder.transfer(overwrites ? Kind::Store : Kind::Configure, 1, 0, 8);
    builder.configure(add_immediate(0));
    EXPECT_THROW(run_timing(arch, builder.finish()), UserError);
  }
}

}  // namespace
}  // namespace synapse::sim
