#include <gmock/gmock.h>

#include "compiler/backend/array/formula.h"
#include "compiler/ir/isl/context.h"
#include "sequencer.h"

namespace synapse::codegen {
namespace {

using testing::ElementsAre;

TEST(Assembler, ConstantsCostNoCommand) {
  Assembler out;
  EXPECT_EQ(out.min(Value(3) * 4 - 5, 9).constant(), 7);
  EXPECT_EQ(out.apply(Kind::Div, -7, 2).constant(), -4);
  out.when(0, [&] { show(out, 1); });
  out.for_each(5, 0, [&](const Value& i) { show(out, i); });
  EXPECT_THAT(out.commands(), testing::IsEmpty());
}

TEST(Assembler, AnInnerLoopFollowsTheOuterOneAndMayBeEmpty) {
  Assembler out;
  out.for_each(0, 4, [&](const Value& i) {
    out.for_each(1, i, [&](const Value& j) { show(out, i * 10 + j); });
  });
  EXPECT_THAT(shown(out), ElementsAre(11, 21, 22, 31, 32, 33));
}

TEST(Assembler, ForgetsARegisterThatABranchOrALoopMayChange) {
  Assembler out;
  show(out, 7);
  out.for_each(0, 2, [&](const Value& i) {
    show(out, 7);
    out.when(out.less(0, i), [&] { show(out, 8); });
    show(out, 8);
  });
  EXPECT_THAT(shown(out), ElementsAre(7, 7, 8, 7, 8, 8));
}

TEST(Assembler, ReusesARegisterThatNothingHolds) {
  Assembler out;
  const Register kept = out.variable(5);
  for (int n = 0; n < 2 * arch::reg::kCount; ++n) ASSERT_NE(*out.variable(n), *kept);
  show(out, kept);
  EXPECT_THAT(shown(out), ElementsAre(5));
}

TEST(Formula, RoundsDownAndChoosesItsPiece) {
  const Formula formula(
      isl::pw_aff(poly::context(),
                  "[i] -> { [floor(i / 3)] : -4 <= i < 2; [min(2i, 7) + i mod 2] : 2 <= i <= 5 }"));
  EXPECT_EQ(formula.min(), -2);
  EXPECT_EQ(formula.max(), 8);
  Assembler out;
  out.for_each(-4, 10, [&](const Value& i) { show(out, formula.evaluate(out, {{"i", i}})); });
  EXPECT_THAT(shown(out), ElementsAre(-2, -1, -1, -1, 0, 0, 4, 7, 7, 8));
}

TEST(Formula, AScanVisitsEachPointOnceAndInOrder) {
  const isl::set domain(poly::context(),
                        "[i, j] -> { : 0 <= j <= i < 5 and (i + j) mod 2 = 0 and i != 3 }");
  Assembler out;
  scan(out, domain, isl::set(poly::context(), "{ : }"), std::vector<std::string>{"i", "j"}, {},
       [&](const Indices& at) { show(out, at.at("i") * 10 + at.at("j")); });
  EXPECT_THAT(shown(out), ElementsAre(0, 11, 20, 22, 40, 42, 44));
}

TEST(Formula, ATestThatTheContextSettlesIsAConstant) {
  const isl::set known(poly::context(), "[i] -> { : 0 <= i < 5 }");
  Assembler out;
  out.for_each(0, 5, [&](const Value& i) {
    const auto holds = [&](const char* set) {
      return test(out, isl::set(poly::context(), set), known, {{"i", i}});
    };
    EXPECT_TRUE(holds("[i] -> { : i < 9 }").is_constant());
    show(out, holds("[i] -> { : i = 0 or i >= 3 }"));
  });
  EXPECT_THAT(shown(out), ElementsAre(1, 0, 0, 1, 1));
}

}  // namespace
}  // namespace synapse::codegen
