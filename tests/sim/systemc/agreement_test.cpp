#include <gtest/gtest.h>

#include <bit>
#include <map>
#include <numeric>

#include "arch/encoding.h"
#include "dice.h"
#include "images.h"

// The step path, the batch path and the timing engine are three ways to one answer.
namespace synapse::sim {
namespace {

using Kind = arch::CommandKind;
using From = arch::Source::Kind;
using arch::Opcode;
namespace reg = arch::reg;

std::map<Opcode, int> random_latencies(Dice& dice) {
  std::map<Opcode, int> latencies;
  for (int count = dice.pick({0, 0, 1, 8}); count > 0; --count) {
    const auto any = static_cast<Opcode>(dice.between(1, arch::kOpcodeCount - 1));
    const Opcode opcode = dice.pick({Opcode::Mul, Opcode::Fadd, any});
    latencies[opcode] = dice.between(2, 6);
  }
  return latencies;
}

arch::Architecture random_architecture(Dice& dice) {
  return arch::Architecture({.columns = dice.between(1, 3),
                             .rows = dice.between(1, 3),
                             .topology = static_cast<arch::Topology>(dice.between(0, 4)),
                             .control_words = 3,
                             .registers = dice.pick({0, 1, 3, 10}),
                             .stream_contexts = 3,
                             .divide_latency = dice.between(2, 5),
                             .link_latency = dice.pick({1, 1, 2, 5}),
                             .memory_tiles = arch::MemoryTiles::All,
                             .scratchpad_kib = kScratchpadWords / 256,
                             .banks = 1 << kLog2Banks,
                             .main_memory = {dice.pick({3, 32, 100}), dice.pick({0, 1, 20})},
                             .latencies = random_latencies(dice),
                             .load_latency = dice.pick({1, 1, 2, 4})});
}

/// Its sums take their addends 1 to 3 steps late.
arch::Architecture random_pipelined_architecture(Dice& dice) {
  arch::Description description = random_architecture(dice).description();
  description.pipeline.units = true;
  const int adder = description.latencies[Opcode::Fadd] = dice.between(2, 4);
  description.latencies[Opcode::Fsub] = adder;
  description.latencies[Opcode::Mac] = dice.between(3, 6);
  description.latencies[Opcode::Fmac] = adder + dice.between(1, 4);
  return arch::Architecture(description);
}

/// With any mix of the registers outside the tiles.
arch::Architecture with_pipelined_controller(const arch::Architecture& arch, Dice& dice) {
  arch::Description description = arch.description();
  description.pipeline.control = dice.between(0, arch::kMaxControlDepth);
  description.pipeline.scratchpad = !dice.one_in(4);
  description.pipeline.sequencer = dice.one_in(2);
  description.load_latency = dice.between(5, 6);
  description.config_banks = dice.between(1, 2);
  return arch::Architecture(description);
}

/// Most choices are such that values reach a store, and that a batch is legal.
class RandomConfigurer {
 public:
  RandomConfigurer(const arch::Architecture& arch, Dice& dice)
      : arch_(arch), dice_(dice), unruly_(dice.one_in(3)), systolic_(dice.one_in(3)) {}

  arch::Configuration configure(int ii) {
    arch::Configuration configuration;
    for (const arch::Tile& tile : arch_.tiles()) {
      for (int slot = 0; slot < ii; ++slot) {
        if (dice_.one_in(12)) continue;
        configuration[tile.id].words[slot] = word(slot);
        for (int port = 0; port < arch::kStreamPorts; ++port) {
          configuration[tile.id].streams[port][slot] = stream(port);
        }
      }
    }
    return configuration;
  }

 private:
  arch::Source source() {
    const int delayed = static_cast<int>(arch_.delayed_latencies().size());
    if (delayed > 0 && dice_.one_in(7)) return {From::Delayed, dice_.between(0, delayed - 1)};
    const int kind = dice_.between(0, 13);
    if (kind < 9) return {static_cast<From>(kind)};
    if (kind < 11) return {From::File, dice_.between(0, arch_.register_files() - 1)};
    return {From::Input, dice_.between(0, arch_.ports() - 1)};
  }

  arch::Trigger trigger() {
    return {dice_.pick({0, 0, 1, 2, 2, 2, 3, 7, 8, 9}), dice_.between(0, 3)};
  }

  arch::ControlWord word(int slot) {
    arch::ControlWord word{.immediate = dice_.word(),
                           .opcode = static_cast<Opcode>(dice_.between(0, 48)),
                           .operands = {source(), source(), source()},
                           .restart = trigger(),
                           .initial = source(),
                           .capture = trigger(),
                           .captured = source(),
                           .swap = trigger(),
                           .tapped = source(),
                           .stored = dice_.one_in(2) ? arch::Source{From::Result} : source()};
    for (arch::PortControl& port : word.streams) {
      port = {!dice_.one_in(4), unruly_ && dice_.one_in(60) ? dice_.between(0, 3) : slot};
      if (unruly_ && dice_.one_in(100)) port.index = source();
    }
    for (int port = 0; port < arch_.ports(); ++port) word.outputs.push_back(source());
    for (int file = 0; file < arch_.register_files(); ++file) {
      word.files.push_back({source(), dice_.between(0, 5), dice_.between(0, 5)});
    }
    const bool late = arch_.unit_depths().late > 0;
    if (late && dice_.one_in(2)) {
      word.opcode = dice_.pick({Opcode::Mac, Opcode::Fmac, Opcode::Fadd, Opcode::Fsub});
    }
    if (systolic_) shape_for_fusion(word);
    if (late) use_own_result(word);
    return word;
  }

  /// Puts the source at which the word's operation ends in place of `result`.
  void use_own_result(arch::ControlWord& word) {
    const arch::Source own = arch::result_source(arch_, arch::operation(word.opcode).opcode);
    const auto replace = [&](arch::Source& source) {
      if (source.kind == From::Result) source = own;
    };
    std::ranges::for_each(word.outputs, replace);
    replace(word.stored);
    if (!word.files.empty()) replace(word.files[0].write);
    if (dice_.one_in(4)) word.operands[0] = own;
  }

  /// Comes near the patterns that the batch path has faster forms for.
  void shape_for_fusion(arch::ControlWord& word) {
    word.opcode = dice_.pick({Opcode::Mac, Opcode::Mac, Opcode::Fmac, Opcode::Mul, Opcode::Fmul});
    word.capture = {2, dice_.between(0, 1)};
    word.swap = {dice_.pick({2, 2, 3}), dice_.between(0, 1)};
    word.tapped = {From::Input};
    if (dice_.one_in(2)) {
      word.operands = {{{From::Input}, {From::Load0}, {From::Stationary}}};
      word.restart = {};
      word.captured = {From::Load1};
      for (arch::Source& output : word.outputs) output = {From::Result};
      return;
    }
    word.operands = {{{From::File}, {From::Load0}, {From::Load1}}};
    word.restart = {dice_.pick({0, 2, 2, 3}), dice_.between(0, 1)};
    word.files[0] = {{From::Result}, 1, 0};
    word.captured = {From::File};
    word.stored = {From::Tap};
    for (arch::Source& output : word.outputs) output = {From::Tap};
  }

  arch::LoopFunction function() {
    return {dice_.between(-2, 20),
            dice_.between(0, 2),
            {dice_.pick({0, 1, 1, 1, -1, 2, 4}), dice_.between(-2, 9), dice_.between(-1, 3)}};
  }

  arch::StreamDescriptor stream(int port) {
    arch::StreamDescriptor stream{.address = function(),
                                  .banks = {dice_.between(0, 3), dice_.between(0, 1)},
                                  .stage = dice_.between(0, 6),
                                  .mode = static_cast<arch::StreamMode>(dice_.between(0, 3)),
                                  .predicated = dice_.one_in(2)};
    if (port == arch::kStorePort) stream.banks = {5 + stores_++ % 27};
    if (unruly_ && dice_.one_in(6)) stream.banks = {dice_.between(0, 31), dice_.between(0, 6)};
    for (arch::StreamRange& range : stream.ranges) {
      if (dice_.one_in(5)) range = {function(), dice_.pick({0U, 9U, 30U, 500U, ~0U, ~9U})};
    }
    return stream;
  }

  const arch::Architecture& arch_;
  Dice& dice_;
  bool unruly_;
  bool systolic_;
  int stores_ = 0;
};

arch::Image random_launches(const arch::Architecture& arch, Dice& dice) {
  constexpr arch::BankGroup kAll{0, kLog2Banks};
  const int ii = dice.pick({1, 1, 2, 3});
  ImageBuilder builder(arch, 2 * kScratchpadWords);
  builder.transfer(Kind::Load, 0, 0, kScratchpadWords, kAll);
  builder.configure(RandomConfigurer(arch, dice).configure(ii));
  for (int launch = 0; launch < 2; ++launch) {
    builder.set(reg::parameter(dice.between(1, 2)), dice.between(-9, 9));
    if (dice.one_in(4)) builder.set(reg::slope(dice.between(0, 1), 2), dice.between(-2, 2));
    builder.launch(ii, dice.between(0, 9),
                   {dice.pick({1, 3, 9, 70}), dice.between(0, 6), dice.pick({1, 2, 5})});
    if (dice.one_in(5)) {
      builder.transfer(dice.pick({Kind::Load, Kind::Store, Kind::Fill}), dice.between(0, 99),
                       dice.between(0, 60), dice.between(1, 60), {dice.between(0, 31), 1});
    }
  }
  builder.add(Kind::WaitArray);
  builder.transfer(Kind::Store, kScratchpadWords, 0, kScratchpadWords, kAll);
  return builder.finish();
}

TEST(Agreement, PathsAndTimingAgreeOnRandomConfigurations) {
  LaunchCounts total;
  for (int seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    arch::Architecture arch =
        seed < 1500 ? random_architecture(dice) : random_pipelined_architecture(dice);
    if (seed >= 2500) arch = with_pipelined_controller(arch, dice);
    // A launch with an exit goes a wave at a time, and most random ones would have one.
    arch::Description description = arch.description();
    description.exits = seed % 20 == 0;
    arch = arch::Architecture(description);
    const arch::Image image = random_launches(arch, dice);
    std::vector<std::uint32_t> data(kScratchpadWords);
    for (std::uint32_t& word : data) word = dice.word();

    const Outcome stepped = run_model(arch, image, data, {Path::Step});
    const Outcome automatic = run_model(arch, image, data);
    ASSERT_EQ(stepped.result.failure, std::nullopt);
    EXPECT_TRUE(stepped.memory == automatic.memory);
    expect_same_counts(stepped, automatic);
    if (count_cycles(image, arch)) expect_same_counts(stepped, run_timing(arch, image));
    total.batched += automatic.launches.batched;
    total.stepped += automatic.launches.stepped;
  }
  EXPECT_GT(total.batched, 3 * total.stepped);
  EXPECT_GT(total.stepped, 100);
}

/// Two loads whose conflicts depend on parameter 1, and on whether parameter 2 is in range.
arch::Configuration conflicting_loads(std::uint32_t last, bool sums = false) {
  arch::Configuration configuration;
  arch::TileConfiguration& tile = configuration[arch::TileId{0}];
  tile.words[0].streams = {{{true}, {true}}};
  tile.streams[0][0] = {.address = {.parameter = 1, .strides = {1}}, .banks = {0, 1}};
  tile.streams[1][0] = {.address = {.strides = {1}},
                        .ranges = {{{{.parameter = 2, .strides = {1}}, last}}},
                        .banks = {0, 1}};
  tile.words[0].streams[arch::kStorePort].enable = sums;
  tile.streams[arch::kStorePort][0] = {
      .address = {.base = 5, .strides = {1}}, .banks = {0, 1}, .mode = arch::StreamMode::AddFloat};
  return configuration;
}

/// Nested loops whose counters reach everything that takes time, through random arithmetic.
class RandomLooper {
 public:
  RandomLooper(const arch::Architecture& arch, Dice& dice)
      : dice_(dice), builder_(arch, 4000), overlaps_(arch.pipeline() != arch::Pipeline{}) {}

  arch::Image write() {
    builder_.configure(conflicting_loads(dice_.between(0, 200), overlaps_ && dice_.one_in(3)));
    builder_.launch(1, 0, {3});
    builder_.transfer(Kind::Load, 0, 0, 5);
    write_loop(0);
    return builder_.finish();
  }

 private:
  static constexpr int kValue = reg::kFirstGeneral;
  static constexpr int kOldTicket = kValue + 1;
  static constexpr int kCounter = kValue + 2;

  void write_loop(int depth) {
    if (dice_.one_in(2)) builder_.set(kCounter + depth, dice_.pick({0, 0, -20, 0x7fffffe0}));
    builder_.loop(dice_.between(8, depth == 0 ? 70 : 30));
    for (int count = dice_.between(1, 3); count > 0; --count) write_action(depth);
    if (depth < 2 && dice_.one_in(2)) write_loop(depth + 1);
    builder_.add(Kind::Add, kCounter + depth, kCounter + depth, 0, dice_.pick({1, 1, 2, 4, -1}));
    builder_.add(Kind::EndLoop);
  }

  void write_value(int depth) {
    builder_.copy(kValue, kCounter + dice_.between(0, depth));
    for (int count = dice_.between(0, 2); count > 0; --count) {
      builder_.add(static_cast<Kind>(dice_.between(1, 9)), kValue, kValue,
                   dice_.one_in(3) ? kCounter + dice_.between(0, depth) : 0,
                   dice_.pick({1, 1, 2, 3, -2, 17, 40}));
    }
  }

  void clamp_to(int number, int low, int high) {
    builder_.add(Kind::Max, number, kValue, 0, low);
    builder_.add(Kind::Min, number, number, 0, high);
  }

  void write_action(int depth) {
    write_value(depth);
    switch (dice_.between(overlaps_ ? -3 : 0, 7)) {
      case -3:
        builder_.add(Kind::Clear);
        builder_.configure(conflicting_loads(dice_.between(0, 200)));
        return builder_.launch(1, 0, {dice_.between(1, 90)});
      case -2:
      case -1:
        builder_.transfer(Kind::Store, 0, 0, dice_.between(1, 30), {0, dice_.between(0, 2)});
        builder_.copy(
            dice_.pick({reg::kDmaLocalAddress, reg::kDmaLocalAddress, reg::kDmaFirstBank}), kValue);
        return builder_.add(Kind::Store, ImageBuilder::kTicket);
      case 0:
        builder_.add(Kind::SkipIfZero, 0, kValue, 0, 1);
        return builder_.add(Kind::Launch);
      case 1:
      case 2:
        builder_.copy(reg::parameter(dice_.between(1, 2)), kValue);
        return builder_.add(Kind::Launch);
      case 3:
        clamp_to(reg::kLaunchExtent, 0, 12);
        return builder_.add(Kind::Launch);
      case 4:
        clamp_to(reg::kDmaLength, 0, 20);
        return builder_.add(dice_.pick({Kind::Load, Kind::Fill}), ImageBuilder::kTicket);
      case 5:
        clamp_to(reg::kDmaMainAddress, dice_.one_in(8) ? -1 : 0, 3000);
        builder_.copy(kOldTicket, ImageBuilder::kTicket);
        return builder_.add(dice_.pick({Kind::Load, Kind::Store}), ImageBuilder::kTicket);
      case 6:
        return builder_.add(Kind::WaitDma, 0, 0, dice_.pick({kOldTicket, ImageBuilder::kTicket}));
      default:
        builder_.add(Kind::Min, kValue, kValue, ImageBuilder::kTicket);
        return builder_.add(Kind::WaitDma, 0, 0, kValue);
    }
  }

  Dice& dice_;
  ImageBuilder builder_;
  bool overlaps_;  ///< Transfers and configuration may take cycles from a launch, or run beside it.
};

TEST(Agreement, SkippingSteadyStateChangesNoCount) {
  std::array<int, 2> skipped{};
  for (int seed = 0; seed < 1000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    arch::Architecture arch = random_architecture(dice);
    if (seed >= 600) arch = with_pipelined_controller(arch, dice);
    const arch::Image image = RandomLooper(arch, dice).write();
    const Outcome timed = run_timing(arch, image);
    const Outcome simulated = run_model(arch, image);
    expect_same_counts(timed, simulated);
    skipped[seed >= 600] +=
        timed.launches.timed < simulated.launches.batched + simulated.launches.stepped;
  }
  EXPECT_GT(skipped[0], 200);
  EXPECT_GT(skipped[1], 100);
}

TEST(Agreement, TimingWorkDoesNotGrowWithLoopCounts) {
  const arch::Architecture arch;
  const auto time_nest = [&](int count) {
    ImageBuilder builder(arch, 1 << 30);
    builder.configure(conflicting_loads(~0U));
    builder.transfer(Kind::Load, 0, 0, 64);
    for (int level = 0; level < 3; ++level) {
      builder.set(reg::kDmaMainAddress, 0);
      builder.loop(count);
    }
    builder.add(Kind::Add, reg::kDmaMainAddress, reg::kDmaMainAddress, 0, 64);
    builder.add(Kind::Load, ImageBuilder::kTicket);
    builder.add(Kind::Sub, reg::parameter(1), 0, reg::parameter(1), -1);
    builder.launch(1, 0, {100});
    for (int level = 0; level < 3; ++level) builder.add(Kind::EndLoop);
    return run_timing(arch, builder.finish());
  };
  const Outcome large = time_nest(1000);
  EXPECT_EQ(large.result.counters.active, Cycles{100} * 1000 * 1000 * 1000);
  EXPECT_LE(large.launches.timed, 2 * time_nest(50).launches.timed);
}

}  // namespace
}  // namespace synapse::sim
