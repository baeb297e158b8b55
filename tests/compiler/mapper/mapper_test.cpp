#include "compiler/mapper/mapper.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "compiler/mapper/listing.h"
#include "compiler/mapper/reuse.h"
#include "compiler/tilearray/check.h"
#include "support/error.h"
#include "tests/compiler/mapper/programs.h"

// `map` verifies what it returns, so these tests look at what it achieves and what it refuses.
namespace synapse::mapper {
namespace {

using namespace samples;
using arch::Architecture;
using arch::Opcode;
using arch::Topology;
using arch::Unit;
using testing::AllOf;
using testing::HasSubstr;
using tilearray::Builder;
using tilearray::immediate;
using tilearray::Operand;
using tilearray::Program;

int count_hops(const Mapping& mapping, Hop::Kind kind) {
  int count = 0;
  for (const Route& route : mapping.routes)
    count += std::ranges::count(route.hops, kind, &Hop::kind);
  return count;
}

int length(const Mapping& mapping) {
  return std::ranges::max(mapping.placements, {}, &Placement::time).time;
}

int ii_of(const Program& program, const arch::Description& description) {
  return map(program, Architecture(description)).mapping.ii;
}

std::string refusal(const Program& program, const arch::Description& description) {
  const OrRefusal<Mapped> mapped = try_map(program, Architecture(description));
  return mapped ? fmt::format("mapped at II {}", mapped->mapping.ii) : mapped.error().reason;
}

/// A builder with a loop, an input x and an output y.
Builder vector_builder() {
  Builder builder("vectors");
  builder.loop("i", 10);
  builder.tensor("x", ir::Type::I32, {10});
  builder.tensor("y", ir::Type::I32, {10});
  return builder;
}

TEST(PlacedProgram, SmallGemmHasNeurasTimeSteps) {
  const auto [program, mapping] = map(small_gemm(), Architecture());
  EXPECT_EQ(mapping.ii, 1);
  EXPECT_EQ(count_hops(mapping, Hop::Kind::Link), 18);
  EXPECT_EQ(count_hops(mapping, Hop::Kind::Register), 0);
  for (std::size_t id = 0; id < program.nodes.size(); ++id) {
    const arch::Coord at = *program.nodes[id].tile;
    EXPECT_EQ(mapping.placements[id].time, at.x + 3 - at.y) << "node " << id;
  }
}

TEST(PlacedProgram, SystolicArraysNeverWait) {
  for (int side : {1, 2, 3, 16, 64}) {
    SCOPED_TRACE(side);
    const Architecture arch(array(side, side));
    const Mapping held = map(weight_stationary(side, side, 2), arch).mapping;
    const Mapping drained = map(output_stationary(side, side, 2), arch).mapping;
    for (const Mapping* mapping : {&held, &drained}) {
      EXPECT_EQ(mapping->ii, 1);
      EXPECT_EQ(mapping->min_period, side);
      EXPECT_EQ(length(*mapping), 3 * side - 2);
    }
    EXPECT_EQ(count_hops(held, Hop::Kind::Register), 0);
    EXPECT_EQ(count_hops(drained, Hop::Kind::Register), side * side);  // The sums.
  }
}

TEST(PlacedProgram, ASlowLinkDelaysTheOtherPathsToo) {
  arch::Description description = array(4, 4);
  description.link_overrides = {{.from = {1, 1}, .to = {2, 1}, .latency = 3}};
  const Mapping mapping = map(weight_stationary(4, 4, 2), Architecture(description)).mapping;
  EXPECT_EQ(mapping.ii, 1);
  EXPECT_EQ(length(mapping), 10 + 2);
}

TEST(PlacedProgram, TwoValuesThatWantOneLinkTakeADetourAndKeepIiOne) {
  Builder builder = vector_builder();
  const Operand a = builder.load(along(0), on(0, 1));
  const Operand b = builder.load(along(0, 1), on(0, 1));
  builder.store(builder.compute(Opcode::Add, {a, b}, on(1, 1)), along(1), on(1, 0));
  const Mapping mapping = map(builder.build(), Architecture()).mapping;
  EXPECT_EQ(mapping.ii, 1);
  EXPECT_EQ(count_hops(mapping, Hop::Kind::Link), 1 + 3 + 1);
}

TEST(PlacedProgram, OperationsThatShareATileSetTheIi) {
  const Mapping mapping = map(additions(3, on(2, 2)), Architecture()).mapping;
  EXPECT_EQ(mapping.ii, 3);
  EXPECT_EQ(mapping.bounds.res_mii, 1);
  EXPECT_EQ(mapping.bounds.limit, "3 operations on tile (2, 2)");
}

TEST(PlacedProgram, TooFewLinksAcrossTheArraySetTheIi) {
  const Architecture arch({.link_overrides = {{.from = {1, 1}, .to = {2, 1}, .exists = false}}});
  const Mapping mapping = map(weight_stationary(4, 4, 2), arch).mapping;
  EXPECT_EQ(mapping.ii, 2);
  EXPECT_EQ(mapping.bounds.limit, "4 values on 3 links from column 1 to 2");
}

TEST(Bounds, TheLoopCounterIsNoRecurrence) {
  Builder builder = vector_builder();
  builder.store(builder.compute(Opcode::Mul, {builder.load(along(0)), builder.count({0, {1}})}),
                along(1));
  const Bounds bounds = lower_bounds(builder.build(), Architecture());
  EXPECT_EQ(bounds.rec_mii, 1);
  EXPECT_EQ(bounds.res_mii, 1);
}

TEST(Bounds, ADependenceThroughMemoryIsARecurrence) {
  const Mapping mapping = map(histogram(10, 4), Architecture()).mapping;
  EXPECT_EQ(mapping.ii, 2);
  EXPECT_EQ(mapping.bounds.rec_mii, 2);
  EXPECT_THAT(mapping.bounds.limit,
              AllOf(HasSubstr("load of counts"), HasSubstr("store to counts")));
}

TEST(Bounds, ARecurrenceIsGivenByItsSourceLines) {
  Builder builder = vector_builder();
  const Operand old = builder.load(along(1), {.origin = "k.c:4"});
  const Operand scaled = builder.compute(Opcode::Mul, {old, immediate(3)}, {.origin = "k.c:4"});
  const Operand aside = builder.compute(Opcode::Add, {old, immediate(1)}, {.origin = "k.c:5"});
  builder.store(aside, along(0), {.origin = "k.c:5"});
  const Operand sum = builder.compute(Opcode::Add, {scaled, old}, {.origin = "k.c:6"});
  const tilearray::NodeId store = builder.store(sum, along(1, 1), {.origin = "k.c:6"});
  EXPECT_EQ(lower_bounds(builder.build(), Architecture()).recurrence, "");
  builder.order(store, old.node, 1);
  const Bounds bounds = lower_bounds(builder.build(), Architecture(array(1, 1)));
  EXPECT_EQ(bounds.rec_mii, 3);
  EXPECT_EQ(bounds.recurrence,
            "load of y, mul at k.c:4 -> add, store to y at k.c:6 (3 steps over 1 iteration)");
}

TEST(Bounds, ARecurrenceWaitsForTheDivider) {
  Builder builder = vector_builder();
  builder.store(builder.accumulate(Opcode::Div, {builder.load(along(0))}, immediate(999), 1),
                along(1));
  const Mapping mapping = map(builder.build(), Architecture({.divide_latency = 7})).mapping;
  EXPECT_EQ(mapping.bounds.rec_mii, 6);
  EXPECT_EQ(mapping.ii, 6);
}

TEST(Bounds, AScarceUnitIsNamed) {
  arch::Description description;
  description.tile_overrides = {{.at = {2, 2}, .units = description.units}};
  description.units.erase(Unit::Add);
  const Mapping mapping = map(additions(3), Architecture(description)).mapping;
  EXPECT_EQ(mapping.ii, 3);
  EXPECT_EQ(mapping.bounds.limit, "3 uses of 'add' on 1 unit");
}

TEST(Bounds, AnIterationMustEndWithinTheStepHistory) {
  const Architecture arch(array(8, 8));
  Builder builder = vector_builder();
  Operand value = builder.load(along(0));
  for (int steps = 0; steps < arch.stages(); steps += 3) {
    value = builder.compute(Opcode::Div, {value, immediate(3)});
  }
  builder.store(value, along(1));
  const Mapping mapping = map(builder.build(), arch).mapping;
  EXPECT_EQ(mapping.ii, 2);
  EXPECT_THAT(mapping.bounds.limit, HasSubstr("where the array remembers"));
}

TEST(Constants, ASecondOneGetsAMoveUnlessItIsZeroOrEqual) {
  const auto added_nodes = [](int b, int c) {
    Builder builder = vector_builder();
    builder.store(
        builder.compute(Opcode::Mac, {immediate(b), builder.load(along(0)), immediate(c)}),
        along(1));
    const Program mapped = map(builder.build(), Architecture()).program;
    tilearray::check(mapped);
    return mapped.nodes.size() - builder.program().nodes.size();
  };
  EXPECT_EQ(added_nodes(3, 4), 1);
  EXPECT_EQ(added_nodes(0, 4), 0);
  EXPECT_EQ(added_nodes(4, 4), 0);
}

TEST(Heuristic, MapsADotProductInTimeOnOneTile) {
  EXPECT_EQ(ii_of(dot_product(10), array(1, 1)), 2);
}

TEST(Heuristic, MapsADotProductWithFewResources) {
  arch::Description description = array(2, 4);
  description.control_words = 8;
  EXPECT_EQ(ii_of(dot_product(10), description), 1);
}

TEST(Heuristic, NearlyAlwaysReachesTheBound) {
  constexpr int kPrograms = 20;
  for (const arch::Description& description :
       {array(2, 2), array(4, 4), array(3, 5, Topology::Torus), array(4, 4, Topology::KingMesh),
        array(8, 8, Topology::OneHop)}) {
    const Architecture arch(description);
    int reached = 0;
    for (int seed = 0; seed < kPrograms; ++seed) {
      const Mapping mapping = map(random_program(seed, {5 + seed}, arch), arch).mapping;
      reached += mapping.ii == std::max(mapping.bounds.res_mii, mapping.bounds.rec_mii);
    }
    EXPECT_GE(reached, kPrograms * 9 / 10) << arch.columns() << "x" << arch.rows();
  }
}

TEST(Heuristic, IsNoWorseOnALargerArray) {
  for (int seed = 0; seed < 10; ++seed) {
    const Program program = random_program(seed, {12}, Architecture());
    int previous = ii_of(program, array(2, 2));
    for (int side : {4, 8, 32}) {
      const int ii = ii_of(program, array(side, side));
      EXPECT_LE(ii, previous) << "seed " << seed << " on side " << side;
      previous = ii;
    }
  }
}

TEST(Heuristic, RepeatsItselfForASeed) {
  const Architecture arch;
  const auto listing = [&](std::uint64_t seed) {
    return assembly(map(random_program(1, {14}, arch), arch, {.seed = seed}), arch);
  };
  EXPECT_EQ(listing(1), listing(1));
  EXPECT_NE(listing(1), listing(2));
}

TEST(Refusal, AFullControlMemoryWorksAndOneWordMoreIsNamed) {
  for (int words : {1, 2, 4, 8}) {
    arch::Description description = array(1, 1);
    description.control_words = words;
    EXPECT_EQ(ii_of(additions(words), description), words);
    EXPECT_THAT(refusal(additions(words + 1), description),
                AllOf(HasSubstr(fmt::format("ctrl_mem_items is {}", words)),
                      HasSubstr(fmt::format("raise it to {}", words + 1))));
  }
}

TEST(Refusal, NamesAMissingUnit) {
  arch::Description description;
  description.units.erase(Unit::Mul);
  EXPECT_THAT(refusal(small_gemm(), description), HasSubstr("no tile has 'mul'"));
  EXPECT_THAT(refusal(dot_product(4), {.memory_tiles = arch::MemoryTiles::Listed}),
              HasSubstr("no tile has 'mem'"));
}

TEST(Refusal, NamesTheLineAndTheTile) {
  const auto load_on = [](int x, int y) {
    Builder builder = vector_builder();
    builder.store(builder.load(along(0), {arch::Coord{x, y}, "copy.py:7"}), along(1), on(0, 0));
    return refusal(builder.build(), {});
  };
  EXPECT_THAT(load_on(2, 2), AllOf(HasSubstr("(2, 2) at copy.py:7"), HasSubstr("lacks 'mem'")));
  EXPECT_THAT(load_on(4, 0), AllOf(HasSubstr("(4, 0) at copy.py:7"), HasSubstr("no such tile")));
}

TEST(Refusal, NamesATileThatCannotSend) {
  EXPECT_THAT(refusal(small_gemm(), array(4, 4, Topology::Ring)), HasSubstr("no links lead there"));
}

TEST(Refusal, NamesTooFewStreamContexts) {
  Builder builder = vector_builder();
  const Operand x = builder.load(along(0));
  builder.store(x, along(1));
  builder.store(x, along(builder.tensor("z", ir::Type::I32, {10})));
  EXPECT_THAT(refusal(builder.build(), {.columns = 1, .rows = 1, .stream_contexts = 1}),
              HasSubstr("need 2 stream_contexts"));
}

TEST(Refusal, NamesTheRegistersThatWouldWork) {
  EXPECT_THAT(refusal(dot_product(10), {.columns = 1, .rows = 1, .registers = 8}),
              HasSubstr("set num_registers to 16"));
  EXPECT_EQ(ii_of(dot_product(10), {.columns = 1, .rows = 1, .registers = 16}), 2);
}

TEST(Refusal, KeepsToTheCallersLimit) {
  EXPECT_THROW(map(additions(5), Architecture(array(2, 2)), {.max_ii = 1}), UserError);
}

TEST(Refusal, NamesAComputationThatWaitsForItsOwnForward) {
  Builder builder = vector_builder();
  const Operand forwarded = builder.forward(builder.load(along(0)));
  const Operand sum = builder.compute(Opcode::Add, {forwarded, immediate(1)});
  builder.node(builder.compute(Opcode::Add, {sum, sum}).node).beside = forwarded.node;
  EXPECT_THAT(refusal(builder.build(), {}), HasSubstr("depends on the forward that is beside it"));
  EXPECT_FALSE(try_lower_bounds(builder.build(), Architecture()));
}

TEST(Refusal, IsRememberedButAMalformedProgramIsBadInput) {
  MappingCache cache;
  const MappingCache::Scope scope(&cache);
  const arch::Description small{.columns = 1, .rows = 1, .control_words = 2};
  for (int time = 0; time < 2; ++time) {
    EXPECT_THAT(refusal(additions(3), small), HasSubstr("raise it to 3"));
    EXPECT_THROW(try_map(Program{}, Architecture(small)), UserError);
  }
  EXPECT_EQ(cache.searches(), 1);
}

TEST(Listing, FollowsNeurasNotation) {
  const Architecture arch;
  const std::string text = assembly(map(small_gemm(), arch), arch);
  EXPECT_THAT(text, testing::StartsWith("# Compiled II: 1\n\nPE(1,0):\n"));
  EXPECT_THAT(text, HasSubstr("PE(1,2):\n{\n"
                              "  MUL_ADD, [WEST, RED], [value(arg1, 3)], [NORTH, RED] -> "
                              "[SOUTH, RED] (t=2, inv_iters=0)\n"
                              "  DATA_MOV, [WEST, RED] -> [EAST, RED] (t=2, inv_iters=0)\n"
                              "} (idx_per_ii=0)\n\n"));
  EXPECT_THAT(text, HasSubstr("  LOAD, [address(arg0, 0, 3, 6)] -> [EAST, RED] (t=0,"));
  EXPECT_THAT(text, HasSubstr("  STORE, [NORTH, RED], [address(arg2, 1, 4, 7)] (t=5,"));
}

TEST(Listing, GivesLongStreamsAsSubscripts) {
  const Architecture arch;
  const std::string text = assembly(map(weight_stationary(4, 100, 2), arch), arch);
  EXPECT_THAT(text, HasSubstr("[address(arg2, (i, 4*j + 1))]"));
  EXPECT_THAT(text, HasSubstr("[address(arg1, (place, 4*j), first 4)]"));
}

TEST(Listing, NamesAWrappingLinkByItsDirection) {
  Builder builder = vector_builder();
  builder.store(builder.load(along(0), on(0, 0)), along(1), on(3, 0));
  const Architecture arch(array(4, 4, Topology::Torus));
  EXPECT_THAT(assembly(map(builder.build(), arch), arch),
              AllOf(HasSubstr("-> [WEST, RED]"), HasSubstr("STORE, [EAST, RED]")));
}

}  // namespace
}  // namespace synapse::mapper
