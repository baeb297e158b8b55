#include "compiler/mapper/exact.h"

#include <gmock/gmock.h>

#include "compiler/mapper/mapper.h"
#include "tests/compiler/mapper/programs.h"

namespace synapse::mapper {
namespace {

using namespace samples;
using arch::Architecture;
using testing::HasSubstr;

constexpr MapOptions kExact{.exact = true};

// A refutation is worth something only if the formula admits every real mapping.
TEST(Exact, SolvesWhatTheHeuristicSolves) {
  for (const arch::Description& description : {array(1, 1), array(2, 2), array(3, 2)}) {
    const Architecture arch(description);
    for (int seed = 0; seed < 6; ++seed) {
      const Mapped mapped = map(random_program(seed, {4, true, seed % 2 * 0.5}, arch), arch);
      const Graph graph = build_graph(mapped.program, arch);
      EXPECT_TRUE(search_exactly(graph, Fabric(arch), mapped.mapping.ii).solution) << seed;
    }
  }
}

TEST(Exact, RefutesMoreValuesThanALinkCanCarry) {
  tilearray::Builder builder("narrow");
  builder.loop("i", 4);
  const int x = builder.tensor("x", ir::Type::I32, {8});
  const tilearray::Operand sum = builder.compute(
      arch::Opcode::Add, {builder.load(along(x), on(0, 0)), builder.load(along(x, 4), on(0, 0))},
      on(1, 0));
  builder.store(sum, along(builder.tensor("y", ir::Type::I32, {4})));
  const Architecture arch(array(2, 1));
  EXPECT_FALSE(map(builder.build(), arch).mapping.optimal);
  const Mapping mapping = map(builder.build(), arch, kExact).mapping;
  EXPECT_EQ(mapping.ii, 2);
  EXPECT_TRUE(mapping.optimal);
  EXPECT_THAT(mapping.bounds.limit, HasSubstr("refuted a smaller II"));
}

// Most of these miss the bound, since a ring has few links.
TEST(Exact, FindsTheHeuristicWithinOneOfTheOptimum) {
  const Architecture arch(array(3, 3, arch::Topology::Ring));
  for (int seed = 0; seed < 8; ++seed) {
    const tilearray::Program program = random_program(seed, {6, false}, arch);
    const Mapping exact = map(program, arch, kExact).mapping;
    const int heuristic = map(program, arch).mapping.ii;
    EXPECT_TRUE(exact.optimal) << seed;
    EXPECT_LE(exact.ii, heuristic) << seed;
    EXPECT_LE(heuristic, exact.ii + 1) << seed;
  }
}

TEST(Exact, SaysWhenAGraphIsTooLargeToDecide) {
  arch::Description description = array(16, 16);
  description.link_overrides = {{.from = {1, 1}, .to = {2, 1}, .exists = false}};
  const Mapping mapping =
      map(weight_stationary(16, 16, 2), Architecture(description), kExact).mapping;
  EXPECT_FALSE(mapping.optimal);
  EXPECT_THAT(mapping.bounds.limit, HasSubstr("could not decide"));
}

}  // namespace
}  // namespace synapse::mapper
