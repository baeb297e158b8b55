#include <gtest/gtest.h>

#include "compiler/ir/gemm.h"
#include "driver/arguments.h"
#include "driver/pipeline.h"
#include "driver/regress/suite/cases.h"

namespace synapse::regress {
namespace {

constexpr int kLargestSide = 130;

/// Between them: the five topologies, a removed tile and a slow link.
const std::vector<arch::Description>& small_arrays() {
  static const Suite suite = load_suite(std::nullopt, "small");
  return suite.architectures;
}

class EachArray : public testing::TestWithParam<int> {};

INSTANTIATE_TEST_SUITE_P(, EachArray, testing::Range(0, 6),
                         [](const auto& info) { return small_arrays().at(info.param).name; });

// Lockstep compares the RTL, the step path, the batch path and the timing engine.
TEST_P(EachArray, RandomGemmsEqualTheReferenceOnEveryEngine) {
  Lockstep lockstep(arch::Architecture{small_arrays()[GetParam()]}, {});
  Random random(GetParam());
  for (const int smallest_limit : {kLargestSide, 12, 12, 2}) {
    int sides[3];
    for (int& side : sides) side = random.between(1, kLargestSide);
    sides[random.below(3)] = random.between(1, smallest_limit);
    SCOPED_TRACE(fmt::format("gemm:{}x{}x{}", sides[0], sides[1], sides[2]));
    const driver::Compiled compiled = driver::compile(
        driver::source_of(ir::make_gemm(sides[0], sides[1], sides[2], ir::Type::I32)),
        lockstep.arch());
    const GeneratedCase gemm =
        kernel_case("gemm", compiled, driver::make_tensors(compiled.source, random.bits())).value();
    const Comparison result = lockstep.compare(gemm.test);
    EXPECT_EQ(result.mismatch ? to_string(*result.mismatch) : "", "");
    EXPECT_EQ(gemm.check_model(result), std::nullopt);
  }
}

TEST(KernelCase, FailsWithAWrongWordOfTheResult) {
  Lockstep lockstep(arch::Architecture{small_arrays()[0]}, {});
  const driver::Compiled compiled =
      driver::compile(driver::source_of(ir::make_gemm(3, 4, 5, ir::Type::I32)), lockstep.arch());
  const GeneratedCase gemm =
      kernel_case("gemm", compiled, driver::make_tensors(compiled.source, 1)).value();
  Comparison result = lockstep.compare(gemm.test);
  result.memory[compiled.executable.allocations[2].address + 5] ^= 1;
  EXPECT_TRUE(gemm.check_model(result).value_or("").starts_with("C[1, 1]"));
}

}  // namespace
}  // namespace synapse::regress
