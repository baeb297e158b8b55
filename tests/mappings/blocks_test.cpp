#include <gtest/gtest.h>

#include "compiler/backend/array/assembler.h"
#include "compiler/ir/builder.h"
#include "support/error.h"
#include "tests/mappings/harness.h"

// Kernels whose blocks meet in main memory, on scratchpads from roomy to cramped.
namespace synapse::mappings {
namespace {

using ir::Type;

void expect_right_on_any_scratchpad(const ir::Kernel& kernel) {
  for (int kib : {256, 4, 1})
    EXPECT_EQ(run(kernel, arch::Architecture({.scratchpad_kib = kib})).mismatch, "")
        << kib << " KiB";
}

TEST(Blocks, ARecurrenceCrossesThem) {
  ir::KernelBuilder kernel("recurrence");
  kernel.argument("a", Type::I32, {1500});
  auto& s = kernel.statement("S[i] : 3 <= i < 1499");
  s.write("a", {"i"}, s.read("a", {"i - 3"}) * s.read("a", {"i + 1"}) + s.read("a", {"i"}));
  expect_right_on_any_scratchpad(kernel.build());
}

TEST(Blocks, GapsBetweenStoresKeepTheirContents) {
  ir::KernelBuilder kernel("gaps");
  kernel.argument("a", Type::I32, {30, 41}).argument("b", Type::I32, {41, 61});
  auto& s = kernel.statement("S[i, j] : 0 <= i < 30 and 1 <= j < 40");
  s.write("b", {"j", "60 - 2i"}, s.read("a", {"i", "j"}));
  expect_right_on_any_scratchpad(kernel.build());
}

TEST(Blocks, ATriangleLeavesTheOtherHalf) {
  ir::KernelBuilder kernel("triangle");
  kernel.argument("a", Type::I32, {40, 40}).argument("b", Type::I32, {40, 40});
  auto& s = kernel.statement("S[i, j] : 0 <= j < i < 40");
  s.write("b", {"i", "j"}, s.read("a", {"j", "i"}) + s.index("i - j"));
  expect_right_on_any_scratchpad(kernel.build());
}

TEST(Blocks, TimeStepsExchangeTheirArrays) {
  ir::KernelBuilder kernel("steps");
  kernel.argument("a", Type::I32, {700}).argument("b", Type::I32, {700});
  auto& forth = kernel.statement("F[t, i] : 0 <= t < 3 and 1 <= i < 699");
  forth.write("b", {"i"}, forth.read("a", {"i - 1"}) + forth.read("a", {"i + 1"}));
  auto& back = kernel.statement("B[t, i] : 0 <= t < 3 and t + 1 <= i < 699");
  back.write("a", {"i"}, back.read("b", {"i - 1"}) - back.read("b", {"i + 1"}));
  expect_right_on_any_scratchpad(kernel.build("F[t, i] -> [t, 0, i]; B[t, i] -> [t, 1, i]"));
}

TEST(Blocks, FiveDimensionsExceedTheDmasLoops) {
  ir::KernelBuilder kernel("corner");
  kernel.argument("a", Type::I32, {3, 4, 4, 4, 5}).argument("b", Type::I32, {3, 4, 4, 4, 5});
  auto& s = kernel.statement("S[v, w, x, y, z] : 0 <= v, w, x, y, z < 3");
  s.write("b", {"v", "w", "x", "y", "z + 1"}, s.read("a", {"z", "y", "x", "w", "v"}));
  expect_right_on_any_scratchpad(kernel.build());
}

void nest_loops(codegen::Assembler& assembler, int depth) {
  if (depth == 0) return;
  assembler.for_each(0, 2, [&](const codegen::Value&) { nest_loops(assembler, depth - 1); });
}

TEST(Blocks, TheirLoopsNestNoDeeperThanTheSequencers) {
  codegen::Assembler assembler;
  EXPECT_NO_THROW(nest_loops(assembler, arch::kSequencerLoops));
  EXPECT_THROW(nest_loops(assembler, arch::kSequencerLoops + 1), UserError);
}

}  // namespace
}  // namespace synapse::mappings
