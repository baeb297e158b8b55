#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "compiler/ir/gemm.h"
#include "driver/arguments.h"
#include "driver/pipeline.h"
#include "driver/regress/image_writer.h"
#include "driver/regress/suite/cases.h"
#include "sim/verilator/engine.h"

namespace synapse::regress {
namespace {

constexpr int kLargestSide = 130;

/// Between them: the five topologies, a removed tile and a slow link.
const std::vector<arch::Description>& small_arrays() {
  static const Suite suite = load_suite(std::nullopt, "small");
  return suite.architectures;
}

driver::Compiled compile_gemm(const arch::Architecture& arch, int m, int n, int k) {
  return driver::compile(driver::source_of(ir::make_gemm(m, n, k, ir::Type::I32)), arch);
}

GeneratedCase with_random_data(const driver::Compiled& compiled, std::uint32_t seed) {
  return kernel_case("gemm", compiled, driver::make_tensors(compiled.source, seed)).value();
}

/// Lockstep compares the RTL, the step path, the batch path and the timing engine. The case's own
/// check covers the reference, and every word outside C.
void expect_agreement(Lockstep& lockstep, int m, int n, int k) {
  SCOPED_TRACE(fmt::format("gemm:{}x{}x{}", m, n, k));
  const GeneratedCase gemm = with_random_data(compile_gemm(lockstep.arch(), m, n, k), m + n + k);
  const Comparison result = lockstep.compare(gemm.test);
  EXPECT_EQ(result.mismatch ? to_string(*result.mismatch) : "", "");
  EXPECT_TRUE(result.timed);
  EXPECT_EQ(gemm.check_model(result), std::nullopt);
}

class EachArray : public testing::TestWithParam<int> {
 protected:
  Lockstep lockstep_{arch::Architecture{small_arrays()[GetParam()]}, {}};
};

INSTANTIATE_TEST_SUITE_P(, EachArray, testing::Range(0, 6),
                         [](const auto& info) { return small_arrays().at(info.param).name; });

TEST_P(EachArray, RandomGemmsEqualTheReferenceOnEveryEngine) {
  Random random(GetParam());
  for (const int smallest_limit : {kLargestSide, 12, 12}) {
    int sides[3];
    for (int& side : sides) side = random.between(1, kLargestSide);
    sides[random.below(3)] = random.between(1, smallest_limit);
    expect_agreement(lockstep_, sides[0], sides[1], sides[2]);
  }
}

TEST_P(EachArray, SoDoRaggedAndDegenerateOnes) {
  for (const auto [m, n, k] :
       {std::array{8, 8, 8}, {1, 10, 64}, {10, 1, 64}, {10, 64, 1}, {1, 1, 10}}) {
    expect_agreement(lockstep_, m, n, k);
  }
}

TEST(Rtl, ASecondRunOnOneMachineStartsItsSumsAfresh) {
  const driver::Compiled compiled = compile_gemm(arch::Architecture(), 64, 64, 64);
  const std::vector<codegen::Allocation>& buffers = compiled.executable.allocations;
  auto [image, memory] = with_random_data(compiled, 1).test.stimulus;
  for (const int operand : {0, 1}) std::fill_n(&memory[buffers[operand].address], 64 * 64, 1);
  const auto rtl = sim::make_rtl_engine(compiled.arch);
  for (int round = 0; round < 2; ++round) {
    const std::span c(&memory[buffers[2].address], 64 * 64);
    std::ranges::fill(c, 7);
    EXPECT_EQ(rtl->run(image, memory, {}).failure, std::nullopt);
    EXPECT_EQ(std::ranges::count(c, 64), 64 * 64);
  }
}

TEST(Rtl, AWaitForATransferNeverIssuedStopsAtOnce) {
  const arch::Architecture arch;
  ImageWriter writer(arch, {});
  writer.emit(arch::CommandKind::WaitDma, 0, 0, 0, 5);
  writer.emit(arch::CommandKind::Halt);
  auto [image, memory] = writer.finish();
  const sim::RunResult result = sim::make_rtl_engine(arch)->run(image, memory, {});
  EXPECT_THAT(result.failure.value_or(""), testing::ContainsRegex("^hang: .*command 0 .wait_dma"));
  EXPECT_LT(result.counters.cycles, 2 * arch.main_memory().latency);
}

TEST(KernelCase, FailsWithAWrongWordInsideOrOutsideTheResult) {
  Lockstep lockstep(arch::Architecture{small_arrays()[0]}, {});
  const driver::Compiled compiled = compile_gemm(lockstep.arch(), 3, 5, 4);
  const GeneratedCase gemm = with_random_data(compiled, 1);
  const auto verdict_after_flipping = [&](std::size_t word) {
    Comparison result = lockstep.compare(gemm.test);
    result.memory.at(word) ^= 1;
    return gemm.check_model(result).value_or("");
  };
  const std::size_t c = compiled.executable.allocations[2].address;
  EXPECT_THAT(verdict_after_flipping(c + 6), testing::StartsWith("C[1, 1]"));
  for (const std::size_t word : {std::size_t{0}, c - 1, c + 15}) {
    EXPECT_NE(verdict_after_flipping(word), "") << word;
  }
}

}  // namespace
}  // namespace synapse::regress
