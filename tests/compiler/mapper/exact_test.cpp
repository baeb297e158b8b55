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
  arch::Description slow = array(2, 2);
  slow.latencies = {{arch::Opcode::Add, 2}, {arch::Opcode::Mul, 3}};
  slow.load_latency = 3;
  for (const arch::Description& description : {array(1, 1), array(2, 2), array(3, 2), slow}) {
    const Architecture arch(description);
    for (int seed = 0; seed < 6; ++seed) {
      const Mapped mapped = map(random_program(seed, {4, true, seed % 2 * 0.5}, arch), arch);
      const Graph graph = build_graph(mapped.program, arch);
      EXPECT_TRUE(search_exactly(graph, Fabric(arch), mapped.mapping.ii).solution) << seed;
    }
  }
}

/// An addition and a multiplication that feed each other, whose units are two links apart.
Mapping map_far_cycle(int columns, int rows, const MapOptions& options) {
  arch::Description description = array(columns, rows);
  description.units = {arch::Unit::Mem};
  description.tile_overrides = {{.at = {0, 0}, .units = arch::UnitSet{arch::Unit::Add}},
                                {.at = {2, 0}, .units = arch::UnitSet{arch::Unit::Mul}}};
  tilearray::Builder builder("far");
  builder.loop("i", 4);
  const int x = builder.tensor("x", ir::Type::I32, {4});
  const auto sum =
      builder.accumulate(arch::Opcode::Add, {builder.load(along(x))}, tilearray::immediate(0), 1);
  const auto product = builder.compute(arch::Opcode::Mul, {sum, tilearray::immediate(3)});
  builder.node(sum.node).operands[0] = tilearray::value_of(product.node, 1);
  builder.store(product, along(x));
  return map(builder.build(), Architecture(description), options).mapping;
}

TEST(Exact, RefutesWhatTheBoundsAllow) {
  EXPECT_FALSE(map_far_cycle(3, 2, {}).optimal);
  const Mapping mapping = map_far_cycle(3, 2, kExact);
  EXPECT_EQ(mapping.bounds.rec_mii, 2);
  EXPECT_EQ(mapping.ii, 4);
  EXPECT_TRUE(mapping.optimal);
  EXPECT_THAT(mapping.bounds.limit, HasSubstr("refuted a smaller II"));
}

TEST(Exact, SaysWhenAProblemIsTooLargeToDecide) {
  const Mapping mapping = map_far_cycle(32, 32, kExact);
  EXPECT_EQ(mapping.ii, 4);
  EXPECT_FALSE(mapping.optimal);
  EXPECT_THAT(mapping.bounds.limit, HasSubstr("could not decide"));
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

}  // namespace
}  // namespace synapse::mapper
