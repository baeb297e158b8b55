#include "compiler/backend/array/streams.h"

#include <gmock/gmock.h>

#include "compiler/tilearray/builder.h"

namespace synapse::codegen {
namespace {

using tilearray::loop_index;

/// What is tested for a load of x[i + offset], where i counts to 8 and x has 8 elements.
std::vector<Condition> tests_for(int offset, std::vector<tilearray::Guard> guards = {}) {
  tilearray::Builder builder("p");
  const int x = builder.tensor("x", ir::Type::I32, {8});
  builder.load({x, {loop_index(builder.loop("i", 8), 1, offset)}, std::move(guards)});
  const tilearray::Program& program = builder.program();
  return conditions(program, program.nodes[0], program.loops);
}

TEST(Streams, AnAccessInsideItsTensorNeedsNoTest) {
  EXPECT_THAT(tests_for(0, {{loop_index(0), 8}}), testing::IsEmpty());
}

TEST(Streams, AGuardAndABoundOnOneLoopShareATest) {
  const std::vector<Condition> tests = tests_for(-2, {{loop_index(0), 6}});
  ASSERT_EQ(tests.size(), 1);
  const std::optional<Interval> values = allowed_values(tests[0], loop_index(0));
  ASSERT_TRUE(values);
  EXPECT_EQ(std::pair(values->low, values->high), std::pair(2L, 5L));
  EXPECT_FALSE(allowed_values(tests[0], loop_index(0, 2)));
}

TEST(Streams, AnIndexReachesAsFarAsItsValueCanBe) {
  tilearray::Builder builder("p");
  const int table = builder.tensor("table", ir::Type::I32, {4, 16});
  const tilearray::Stream row{table, {loop_index(builder.loop("i", 4)), {}}};
  const tilearray::Operand any = builder.load(row);
  const tilearray::Operand small =
      builder.compute(arch::Opcode::And, {any, tilearray::immediate(7)});
  const auto reach = [&](tilearray::Operand index) {
    const tilearray::NodeId load = builder.load(row, {}, index).node;
    return index_reach(builder.program(), builder.program().node(load));
  };
  EXPECT_THAT(reach({}), testing::ElementsAre(0, 0));
  EXPECT_THAT(reach(small), testing::ElementsAre(0, 7));
  EXPECT_THAT(reach(any), testing::ElementsAre(std::nullopt, std::nullopt));
}

}  // namespace
}  // namespace synapse::codegen
