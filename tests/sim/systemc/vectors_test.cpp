#include "sim/systemc/machine/vectors.h"

#include <gtest/gtest.h>

#include <numeric>

#include "dice.h"
#include "images.h"
#include "sim/systemc/machine/scratchpad.h"

// The code that moves words in bulk, at each width of vector.
namespace synapse::sim {
namespace {

using Kind = arch::CommandKind;
using From = arch::Source::Kind;
using arch::Opcode;
namespace reg = arch::reg;

/// The tiles' streams differ only in their first addresses, as those of a compiled kernel do.
arch::Configuration streams_in_gangs(const arch::Architecture& arch, Dice& dice, int row) {
  const auto pattern = [&](int first_bank, int log2_banks) {
    const int stride = dice.pick({0, 1, 1, -1, 2, 3, 4, 8, -8, 16, 17});
    arch::StreamDescriptor stream{
        .address = {stride < 0 ? 600 : 20,
                    1,
                    {stride, dice.pick({0, 1, 16, stride * row}), dice.pick({0, 64})}},
        .banks = {first_bank, log2_banks},
        .predicated = dice.one_in(4)};
    if (dice.one_in(3)) stream.banks.element = static_cast<arch::Element>(dice.between(2, 7));
    if (dice.one_in(2)) stream.ranges[0] = {{-1, 0, {1, 0, dice.between(0, 1)}}, row - 2U};
    if (dice.one_in(3)) stream.ranges[2] = {{-1, 2, {0, 1}}, 1000};
    return stream;
  };
  std::array patterns = {pattern(0, 3), pattern(dice.pick({0, 8}), 3), pattern(16, 4)};
  patterns[arch::kStorePort].mode = static_cast<arch::StreamMode>(dice.pick({0, 2, 3}));
  const int apart = dice.pick({1, 1, -1, 2, 80});
  const Opcode opcode =
      dice.pick({Opcode::Mac, Opcode::Fmac, Opcode::Dot4, Opcode::Dot4u, Opcode::Dot4su,
                 Opcode::Dot4us, Opcode::Dot2bf, Opcode::Fmax, Opcode::Fminnum});
  const bool holds = dice.one_in(2);
  const int indexed = dice.between(0, 9);
  arch::Configuration configuration;
  for (const arch::Tile& tile : arch.tiles()) {
    arch::ControlWord& word = configuration[tile.id].words[0];
    word = {.opcode = opcode,
            .operands = {{{From::Load1}, {From::Load0}, {From::Load1}}},
            .stored = {From::Result}};
    if (holds) {
      word.operands[dice.between(1, 2)] = {From::Stationary};
      word.capture = {2, 1};
      word.captured = {From::Load1};
      word.swap = {2, 2};
    }
    for (int port = 0; port < arch::kStreamPorts; ++port) {
      word.streams[port].enable = true;
      // The second load then counts, which gives small indices.
      if (port == indexed) word.streams[port].index = {From::Load1};
      if (indexed < arch::kStreamPorts)
        patterns[1].mode = static_cast<arch::StreamMode>(indexed != 1);
      arch::StreamDescriptor& stream = configuration[tile.id].streams[port][0] = patterns[port];
      stream.address.base += apart * arch::index(tile.id);
      stream.stage = dice.between(0, 1) + (port == arch::kStorePort);
    }
  }
  return configuration;
}

TEST(Agreement, GangsOfStreamsAgreeWithStepsAtEachWidthOfVector) {
  constexpr arch::BankGroup kAll{0, kLog2Banks};
  const arch::Architecture arch({.columns = 2,
                                 .rows = 2,
                                 .memory_tiles = arch::MemoryTiles::All,
                                 .scratchpad_kib = 4 * kScratchpadWords / 256,
                                 .banks = 1 << kLog2Banks});
  arch::Description description = arch.description();
  for (const arch::Unit unit : {arch::Unit::DotI8, arch::Unit::DotBf16})
    description.units.insert(unit);
  const arch::Architecture with_dots(description);
  std::uint64_t batched = 0;
  for (int seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const int row = dice.pick({3, 7, 16, 40, 70});
    ImageBuilder builder(with_dots, 8 * kScratchpadWords);
    builder.transfer(Kind::Load, 0, 0, 4 * kScratchpadWords, kAll);
    builder.configure(streams_in_gangs(with_dots, dice, row));
    for (int launch = 0; launch < 2; ++launch) {
      builder.set(reg::parameter(dice.between(1, 2)), dice.between(0, 9));
      builder.launch(1, 3, {row, dice.between(2, 6), dice.between(1, 3)});
    }
    builder.add(Kind::WaitArray);
    builder.transfer(Kind::Store, 4 * kScratchpadWords, 0, 4 * kScratchpadWords, kAll);
    const arch::Image image = builder.finish();
    std::vector<std::uint32_t> data(4 * kScratchpadWords);
    for (std::uint32_t& word : data) word = dice.word();

    const Outcome stepped = run_model(with_dots, image, data, {Path::Step});
    for (model::vector_lanes = 4; model::vector_lanes <= model::host_lanes();
         model::vector_lanes *= 2) {
      const Outcome automatic = run_model(with_dots, image, data);
      EXPECT_TRUE(stepped.memory == automatic.memory) << model::vector_lanes << " lanes";
      expect_same_counts(stepped, automatic);
      batched += automatic.launches.batched;
    }
    model::vector_lanes = model::host_lanes();
  }
  EXPECT_GT(batched, 1000);
}

TEST(Vectors, TransposeEveryShape) {
  for (model::vector_lanes = 4; model::vector_lanes <= model::host_lanes();
       model::vector_lanes *= 2) {
    for (const int lines : {1, 2, 3, 4, 8, 16, 37}) {
      for (const int width : {1, 2, 4, 7, 8, 16, 35}) {
        std::vector<std::uint32_t> from(std::size_t{1} * lines * width);
        std::vector<std::uint32_t> to(from.size());
        std::iota(from.begin(), from.end(), 0);
        model::transpose({to.data(), lines}, {from.data(), width}, lines, width);
        for (int at = 0; at < lines * width; ++at)
          ASSERT_EQ(to[at], at % lines * width + at / lines);
      }
    }
  }
  model::vector_lanes = model::host_lanes();
}

TEST(Scratchpad, StripesReachTheCellsThatTheLayoutNames) {
  const arch::Architecture arch({.scratchpad_kib = 8, .banks = 1 << kLog2Banks});
  Dice dice(0);
  for (const model::BankLayout layout :
       {model::BankLayout(arch), model::BankLayout::by_rows(arch)}) {
    for (int trial = 0; trial < 300; ++trial) {
      model::vector_lanes = std::min(dice.pick({4, 8, 16}), model::host_lanes());
      const model::Stripe stripe{layout.group(dice.pick({0, 8, 31}), dice.between(0, kLog2Banks)),
                                 dice.pick({0U, 1U, 32U, 33U, 37U}), dice.pick({1, 2, 2, 3, 32}),
                                 static_cast<std::uint32_t>(dice.between(1, 200))};
      std::vector<std::uint32_t> cells(layout.cells());
      std::iota(cells.begin(), cells.end(), 1000);
      std::vector<std::uint32_t> expected = cells;
      std::vector<std::uint32_t> values(stripe.count);
      std::vector<std::uint32_t> kept(stripe.count);
      for (std::uint32_t at = 0; at < stripe.count; ++at) {
        const Cell cell = layout.locate(stripe.group, stripe.address + at * stripe.stride);
        values[at] = at + 1;
        if (cell.row < layout.rows())
          kept[at] = expected[cell.bank * layout.pitch() + cell.row * layout.row_pitch()] = at + 1;
      }
      model::Scratchpad scratchpad(layout, cells.data());
      scratchpad.write(stripe, values.data());
      scratchpad.read(stripe, values.data());
      ASSERT_TRUE(cells == expected) << trial;
      ASSERT_EQ(values, kept) << trial;
    }
  }
  model::vector_lanes = model::host_lanes();
}

TEST(Scratchpad, TheReleasedLayoutKeepsEachBankTogether) {
  const model::BankLayout layout((arch::Architecture()));
  std::vector<std::uint32_t> cells(layout.cells());
  model::Scratchpad(layout, cells.data()).write(Cell{.bank = 3, .row = 5}, 7);
  EXPECT_EQ(cells[3 * layout.pitch() + 5], 7);
}

}  // namespace
}  // namespace synapse::sim
