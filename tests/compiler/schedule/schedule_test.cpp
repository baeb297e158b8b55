#include "compiler/schedule/schedule.h"

#include <gmock/gmock.h>

#include "compiler/ir/gemm.h"
#include "compiler/ir/isl/context.h"
#include "compiler/schedule/ast.h"
#include "compiler/schedule/blocking.h"
#include "compiler/schedule/code.h"
#include "compiler/schedule/transform.h"
#include "kernels.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Dependences, AreExactlyThePairsThatShareAnElement) {
  const std::vector<Dependence> found = dependences(wavefront());
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].kind, Dependence::Kind::Raw);
  EXPECT_EQ(found[0].buffer, "A");
  EXPECT_TRUE(found[0].pairs.is_equal(
      isl::map(context(), "{ S[i, j] -> S[i + 1, j - 1] : 1 <= i < 3 and 1 <= j < 4 }")));
}

TEST(Schedule, RefusesAnOrderThatBreaksADependenceAndStaysAsItWas) {
  Schedule schedule(wavefront());
  EXPECT_THAT([&] { schedule.replace(interchange(schedule.tree(), "S", "i", "j"), "swap"); },
              ThrowsMessage<UserError>(AllOf(HasSubstr("swap"), HasSubstr("RAW"))));
  EXPECT_THAT(describe_loops(schedule.tree(), "S"), ElementsAre("i", "j"));
  EXPECT_FALSE(schedule.allows(reverse(schedule.tree(), "S", "i")));
  EXPECT_TRUE(schedule.allows(reverse(schedule.tree(), "S", "j")));
}

TEST(Schedule, SkewingMakesAnInterchangeLegal) {
  Schedule schedule(wavefront());
  schedule.replace(skew(schedule.tree(), "S", "j", "i", 1), "skew");
  schedule.replace(interchange(schedule.tree(), "S", 0, 1), "interchange");
  EXPECT_THAT(describe_loops(schedule.tree(), "S"), ElementsAre("i + j", "i"));
}

TEST(Schedule, OnlyALoopThatCarriesNothingIsParallel) {
  Schedule schedule(ir::make_gemm(3, 4, 5, ir::Type::I32));
  EXPECT_EQ(leading_parallel_loops(steps(schedule.tree())[1], schedule.dependences()), 2);
  EXPECT_NO_THROW(schedule.replace(parallel(schedule.tree(), "Sum", "j"), "parallel"));
  EXPECT_THROW(schedule.replace(parallel(schedule.tree(), "Sum", "k"), "parallel"), UserError);
}

TEST(Schedule, MustRunEveryInstance) {
  Schedule schedule(blur());
  const TreeNode producer_alone = steps(schedule.tree())[0];
  EXPECT_THROW(schedule.replace(producer_alone, "drop"), UserError);
}

TEST(Transform, FusionNeedsTheConsumerDelayed) {
  const Schedule schedule(blur());
  const TreeNode fused = fuse(schedule.tree(), "P", "C");
  EXPECT_EQ(steps(fused).size(), 1);
  EXPECT_FALSE(schedule.allows(fused));
  EXPECT_TRUE(schedule.allows(shift(fused, "C", 0, 1)));
  EXPECT_EQ(steps(distribute(fused, "P", 0)).size(), 2);
}

TEST(Tree, SurvivesTheTripThroughIsl) {
  const Schedule schedule(ir::make_gemm(8, 8, 8, ir::Type::I32));
  const TreeNode tree = tile(parallel(schedule.tree(), "Sum", "i"), "Sum", "j", {{{"B"}}});
  const TreeNode again = to_tree(to_schedule(tree));
  EXPECT_THAT(tile_parameters(again), ElementsAre("B"));
  EXPECT_TRUE(steps(again)[1].parallel);
  EXPECT_EQ(to_c(generate_ast(again)), to_c(generate_ast(tree)));
}

TEST(Ast, ATileThatLeavesARemainderIsCutShort) {
  const TreeNode producer = steps(Schedule(blur()).tree())[0];
  const std::string code = to_c(generate_ast(tile(producer, "P", "i", {{{"4"}}})));
  EXPECT_EQ(code,
            "for (long c0 = 0; c0 <= 2; c0 += 1) {\n"
            "  for (long c1 = 4 * c0; c1 <= min(8, 4 * c0 + 3); c1 += 1) {\n"
            "    P(c1);\n"
            "  }\n"
            "}\n");
  EXPECT_EQ(to_c(generate_ast(strip_mine(tile(producer, "P", "i", {{{"B"}}}), {{"B", 4}}))), code);
}

TEST(Blocking, TakesTheReductionAndLeavesARecurrence) {
  const ir::Kernel gemm = ir::make_gemm(8, 8, 8, ir::Type::I32);
  const std::optional<BlockableNest> nest = find_blockable(gemm, steps(Schedule(gemm).tree())[1]);
  ASSERT_TRUE(nest);
  EXPECT_THAT(nest->free, ElementsAre(0, 1));
  EXPECT_THAT(nest->reduced, ElementsAre(2));

  const ir::Kernel recurrence = wavefront();
  Schedule schedule(recurrence);
  EXPECT_THROW(tile_blocks(recurrence, schedule, {"2"}), UserError);
}

}  // namespace
}  // namespace synapse::poly
