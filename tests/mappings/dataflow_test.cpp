#include <gmock/gmock.h>

#include <random>

#include "compiler/ir/builder.h"
#include "compiler/ir/gemm.h"
#include "support/error.h"
#include "tests/mappings/harness.h"

namespace synapse::mappings {
namespace {

using arch::Architecture;
using arch::Topology;
using ir::Type;
using testing::HasSubstr;
using testing::ThrowsMessage;

ir::Kernel gemm(std::int64_t m, std::int64_t n, std::int64_t k) {
  return ir::make_gemm(m, n, k, Type::I32);
}

/// An integer multiply-add that can add to its own sum after that many steps.
arch::Description with_feedback(int steps, arch::Description description = {}) {
  description.latencies[arch::Opcode::Mac] = steps + 1;
  return description;
}

class EachDataflow : public testing::TestWithParam<Dataflow> {};

INSTANTIATE_TEST_SUITE_P(, EachDataflow,
                         testing::Values(Dataflow::WeightStationary, Dataflow::OutputStationary,
                                         Dataflow::InputStationary),
                         [](const auto& info) { return std::string(name(info.param)); });

TEST_P(EachDataflow, RandomShapesOnOddArrays) {
  const arch::Description arrays[] = {
      {},
      {.columns = 1, .rows = 1, .scratchpad_kib = 4},
      {.columns = 3, .rows = 5, .topology = Topology::Torus, .scratchpad_kib = 8},
      {.columns = 6, .rows = 2, .topology = Topology::KingMesh, .scratchpad_kib = 1},
      {.topology = Topology::Ring, .scratchpad_kib = 16},
      {.topology = Topology::OneHop, .link_latency = 2, .banks = 2},
      {.tile_overrides = {{.at = {1, 1}, .exists = false}, {.at = {0, 1}, .exists = false}}},
      {.link_overrides = {{.from = {1, 2}, .to = {2, 2}, .latency = 3}}, .scratchpad_kib = 12},
      {.control_words = 1, .link_overrides = {{.from = {1, 1}, .to = {1, 0}, .exists = false}}},
      {.columns = 8, .rows = 8, .scratchpad_kib = 32, .main_memory = {3, 7}}};
  std::mt19937 random(static_cast<int>(GetParam()));
  const auto size = [&] { return 1 + static_cast<int>(random() % (random() % 4 == 0 ? 5 : 70)); };
  for (const arch::Description& description : arrays) {
    for (int trial = 0; trial < 3; ++trial) {
      const int shape[] = {size(), size(), size()};
      SCOPED_TRACE(
          fmt::format("{}x{}x{} on array {}", shape[0], shape[1], shape[2], &description - arrays));
      const Outcome outcome = run(gemm(shape[0], shape[1], shape[2]), Architecture(description),
                                  {.dataflow = GetParam()});
      EXPECT_EQ(outcome.mismatch, "");
      EXPECT_EQ(outcome.executable.macs, shape[0] * shape[1] * shape[2]);
    }
  }
}

TEST_P(EachDataflow, AnyBlocksInAnyOrder) {
  std::vector<std::string> order = {"i", "j", "k"};
  do {
    const CompileOptions options{
        .dataflow = GetParam(), .blocks = {{"i", 8}, {"j", 12}, {"k", 8}}, .order = order};
    const Outcome outcome = run(gemm(21, 26, 19), Architecture(), options);
    EXPECT_EQ(outcome.mismatch, "") << outcome.executable.kernels[0].blocks;
    EXPECT_THAT(outcome.executable.kernels[0].blocks, testing::StartsWith(order[0]));
  } while (std::ranges::next_permutation(order).found);
}

TEST_P(EachDataflow, KeepsEveryTileBusy) {
  const Architecture arch;
  const codegen::Executable executable =
      compile_timed(gemm(256, 256, 256), arch, {.dataflow = GetParam()});
  EXPECT_LT(cycles(executable, arch), 256.0 * 256 * 256 / 16 / 0.98);
}

TEST_P(EachDataflow, AGapCostsOnlyItsRowAndColumn) {
  const arch::Description gaps[] = {
      {.columns = 6, .rows = 6, .tile_overrides = {{.at = {2, 3}, .exists = false}}},
      {.columns = 6, .rows = 6, .tile_overrides = {{.at = {0, 3}, .exists = false}}},
      {.columns = 6,
       .rows = 6,
       .link_overrides = {{.from = {2, 2}, .to = {3, 2}, .exists = false}}}};
  for (const arch::Description& description : gaps) {
    const Outcome outcome =
        run(gemm(120, 120, 120), Architecture(description), {.dataflow = GetParam()});
    EXPECT_EQ(outcome.mismatch, "");
    EXPECT_LT(outcome.counters.cycles, 120.0 * 120 * 120 / 25 / 0.95);
  }
}

TEST_P(EachDataflow, AddsToABatchOfTransposedProducts) {
  ir::KernelBuilder kernel("batch");
  kernel.argument("A", Type::I32, {3, 13, 22})
      .argument("B", Type::I32, {3, 9, 13})
      .argument("C", Type::I32, {3, 22, 9});
  auto& s =
      kernel.statement("S[b, k, i, j] : 0 <= b < 3 and 0 <= i < 22 and 0 <= j < 9 and 0 <= k < 13");
  s.write(
      "C", {"b", "i", "j"},
      s.read("B", {"b", "j", "k"}) * s.read("A", {"b", "k", "i"}) + s.read("C", {"b", "i", "j"}));
  for (int steps : {0, 3}) {
    const Architecture arch(with_feedback(steps, {.scratchpad_kib = 4}));
    const Outcome outcome = run(kernel.build(), arch, {.dataflow = GetParam()});
    EXPECT_EQ(outcome.mismatch, "");
    EXPECT_EQ(outcome.executable.kernels[0].dataflow, name(GetParam()));
  }
}

TEST_P(EachDataflow, ConvolvesWithStridesAndPaddingAndNoCopy) {
  ir::KernelBuilder kernel("conv");
  kernel.argument("X", Type::I32, {2, 8, 11, 11})
      .argument("W", Type::I32, {6, 8, 3, 3})
      .argument("Y", Type::I32, {2, 6, 6, 6});
  auto& s = kernel.statement(
      "S[n, f, y, x, c, r, q] : 0 <= n < 2 and 0 <= f, y, x < 6 and 0 <= c < 8 and 0 <= r, q < 3");
  s.write("Y", {"n", "f", "y", "x"},
          s.read("Y", {"n", "f", "y", "x"}) + s.read("X", {"n", "c", "2y + r - 1", "2x + q - 1"}) *
                                                  s.read("W", {"f", "c", "r", "q"}));
  const Outcome outcome = run(kernel.build(), Architecture(), {.dataflow = GetParam()});
  EXPECT_EQ(outcome.mismatch, "");
  EXPECT_EQ(outcome.executable.kernels[0].dataflow, name(GetParam()));
  EXPECT_LT(outcome.counters.read_bytes, 4 * 2 * (2 * 8 * 11 * 11 + 6 * 8 * 9 + 2 * 6 * 36));
  EXPECT_EQ(run(kernel.build(), Architecture(with_feedback(3)), {.dataflow = GetParam()}).mismatch,
            "");
}

TEST(InterleavedSums, RandomShapesOnOddArrays) {
  const arch::Description arrays[] = {
      with_feedback(2),
      with_feedback(3, {.columns = 1, .rows = 1, .scratchpad_kib = 4}),
      with_feedback(4, {.columns = 3, .rows = 5, .topology = Topology::Torus, .scratchpad_kib = 8}),
      with_feedback(3, {.topology = Topology::Ring, .scratchpad_kib = 16}),
      with_feedback(3, {.link_latency = 2, .banks = 2}),
      with_feedback(3, {.tile_overrides = {{.at = {1, 1}, .exists = false}}}),
      with_feedback(6, {.registers = 8, .stream_contexts = 3}),
      with_feedback(6, {.scratchpad_kib = 2})};
  std::mt19937 random(1);
  const auto size = [&] { return 1 + static_cast<int>(random() % (random() % 4 == 0 ? 7 : 70)); };
  for (const arch::Description& description : arrays) {
    for (int trial = 0; trial < 4; ++trial) {
      const int shape[] = {size(), size(), size()};
      SCOPED_TRACE(
          fmt::format("{}x{}x{} on array {}", shape[0], shape[1], shape[2], &description - arrays));
      const Outcome outcome = run(gemm(shape[0], shape[1], shape[2]), Architecture(description),
                                  {.dataflow = Dataflow::OutputStationary});
      EXPECT_EQ(outcome.mismatch, "");
      EXPECT_EQ(outcome.executable.macs, shape[0] * shape[1] * shape[2]);
    }
  }
}

TEST(InterleavedSums, AnyBlocksInAnyOrder) {
  std::vector<std::string> order = {"i", "j", "k"};
  do {
    const CompileOptions options{.dataflow = Dataflow::OutputStationary,
                                 .blocks = {{"i", 8}, {"j", 12}, {"k", 8}},
                                 .order = order};
    const Outcome outcome = run(gemm(21, 35, 19), Architecture(with_feedback(3)), options);
    EXPECT_EQ(outcome.mismatch, "") << outcome.executable.kernels[0].blocks;
    EXPECT_EQ(outcome.executable.kernels[0].unroll, 3 * 16);
  } while (std::ranges::next_permutation(order).found);
}

TEST(InterleavedSums, TheirNumberAndTheirLoopSuitTheShape) {
  const auto sums = [](std::int64_t m, std::int64_t n) {
    const auto summary = compile_timed(gemm(m, n, 32), Architecture(with_feedback(3)),
                                       {.dataflow = Dataflow::OutputStationary})
                             .kernels[0];
    return std::pair(summary.unroll / 16, summary.ii);
  };
  EXPECT_EQ(sums(48, 48), std::pair(3, 3));
  EXPECT_EQ(sums(64, 64), std::pair(4, 4));
  EXPECT_EQ(sums(48, 4), std::pair(3, 3));
  EXPECT_EQ(sums(4, 8), std::pair(2, 3));
  EXPECT_EQ(sums(4, 4), std::pair(1, 3));
}

TEST_P(EachDataflow, KeepsEveryTileBusyWhereSumsAreSlow) {
  for (int steps : {3, 7}) {
    const Architecture arch(with_feedback(steps, {.columns = 8, .rows = 8}));
    const codegen::Executable executable =
        compile_timed(gemm(256, 256, 256), arch, {.dataflow = GetParam()});
    EXPECT_LT(cycles(executable, arch), 256.0 * 256 * 256 / 64 / 0.97) << steps;
  }
}

TEST(AutoSchedule, IsNeverSlowerThanAForcedDataflow) {
  const Architecture arch({.scratchpad_kib = 16});
  for (const ir::Kernel& kernel :
       {gemm(100, 70, 45), gemm(3, 200, 90), gemm(150, 2, 64), gemm(64, 64, 3)}) {
    const std::uint64_t chosen = cycles(compile_timed(kernel, arch), arch);
    for (Dataflow forced :
         {Dataflow::WeightStationary, Dataflow::OutputStationary, Dataflow::InputStationary}) {
      EXPECT_LE(chosen, cycles(compile_timed(kernel, arch, {.dataflow = forced}), arch));
    }
  }
}

TEST(AutoSchedule, IsCloseToExhaustiveWhereTheBestBlocksCrowdTheBanks) {
  const Architecture arch({.scratchpad_kib = 4});
  const auto found = [&](bool exhaustive) {
    CompileOptions options{.dataflow = Dataflow::WeightStationary};
    options.exhaustive = exhaustive;
    return cycles(compile_timed(gemm(6, 18, 27), arch, options), arch);
  };
  EXPECT_LE(found(false) * 100, found(true) * 102);
}

TEST(AutoSchedule, TheImageDoesNotGrowWithTheProblem) {
  const auto commands = [](std::int64_t size) {
    return std::get<arch::Image>(compile_timed(gemm(size, size, size), Architecture()).stages[0])
        .commands.size();
  };
  EXPECT_LT(commands(4096), 2 * commands(256));
}

TEST(AutoSchedule, ALargeArrayUsesAPartOfItselfWhereTheScratchpadIsSmall) {
  const auto on_mesh = [](int side) {
    const Architecture arch({.columns = side, .rows = side, .scratchpad_kib = 1});
    return cycles(compile_timed(gemm(48, 48, 48), arch), arch);
  };
  EXPECT_LE(on_mesh(16), on_mesh(8) * 105 / 100);
}

TEST(AutoSchedule, RefusalsNameTheirCause) {
  EXPECT_THAT([] { compile_timed(gemm(8, 8, 8), Architecture({.units = {arch::Unit::Add}})); },
              ThrowsMessage<UserError>(HasSubstr("`mul`")));
  EXPECT_THAT(
      [] {
        compile_timed(gemm(8, 8, 8), Architecture({.memory_tiles = arch::MemoryTiles::Listed}));
      },
      ThrowsMessage<UserError>(HasSubstr("`mem`")));
  EXPECT_THAT(
      [] {
        compile_timed(gemm(64, 64, 64),
                      Architecture({.columns = 16, .rows = 16, .scratchpad_kib = 1}),
                      {.dataflow = Dataflow::WeightStationary, .blocks = {{"i", 16}}});
      },
      ThrowsMessage<UserError>(HasSubstr("scratchpad.capacity_kib to")));
  EXPECT_THAT([] { compile_timed(gemm(8, 8, 8), Architecture(), {.blocks = {{"m", 4}}}); },
              ThrowsMessage<UserError>(HasSubstr("i, j, k")));
}

}  // namespace
}  // namespace synapse::mappings
