#include <gmock/gmock.h>

#include <functional>

#include "compat/mappings.h"
#include "compiler/mapper/exact.h"
#include "compiler/mapper/formats.h"
#include "compiler/mapper/listing.h"
#include "compiler/mapper/mapping_file.h"
#include "compiler/mapper/problem.h"
#include "compiler/mapper/random.h"
#include "compiler/mapper/verifier.h"
#include "compiler/tilearray/interpreter.h"
#include "sim/systemc/model.h"
#include "tests/compiler/mapper/programs.h"

// Mappings run on the model, and must give what the interpreter does. This is what tests the
// encoder, and the verifier's reading of the hardware.
namespace synapse::mapper {
namespace {

using namespace samples;
using arch::Architecture;
using arch::Opcode;
using arch::Topology;
using tilearray::Builder;
using tilearray::immediate;
using tilearray::Node;
using tilearray::Operand;
using tilearray::Program;
using Words = std::vector<std::uint32_t>;
using Tensors = std::vector<Words>;

Tensors random_tensors(const Program& program) {
  Random random(program.nodes.size());
  Tensors tensors;
  for (const tilearray::Tensor& tensor : program.tensors) {
    for (std::uint32_t& word : tensors.emplace_back(ir::element_count(tensor.shape))) {
      word = static_cast<std::int32_t>(random.next()) >> random.below(32);
    }
  }
  return tensors;
}

Tensors interpreted(const Program& program, Tensors tensors) {
  std::vector<ir::TensorView> views;
  views.reserve(tensors.size());
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    views.push_back({program.tensors[i].type, program.tensors[i].shape,
                     reinterpret_cast<std::byte*>(tensors[i].data())});
  }
  tilearray::interpret(program, views);
  return tensors;
}

Tensors simulated(const Mapped& mapped, const Architecture& arch, Tensors tensors) {
  const codegen::Executable executable = mappings::compile(mapped, arch);
  Words memory(executable.memory_words);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::ranges::copy(tensors[i], memory.begin() + executable.allocations[i].address);
  }
  const auto engine = sim::make_systemc_engine(arch, {.path = sim::Path::Step});
  for (const codegen::Stage& stage : executable.stages) {
    EXPECT_EQ(engine->run(std::get<arch::Image>(stage), memory, {}).failure, std::nullopt);
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    std::copy_n(memory.begin() + executable.allocations[i].address, tensors[i].size(),
                tensors[i].begin());
  }
  return tensors;
}

/// Maps and runs a program, compares every tensor, and returns the II.
int checked_ii(const Program& program, const arch::Description& description,
               const MapOptions& options = {}) {
  const Architecture arch(description);
  const Mapped mapped = map(program, arch, options);
  const Tensors inputs = random_tensors(program);
  const Tensors expected = interpreted(program, inputs);
  EXPECT_NE(expected, inputs);
  EXPECT_EQ(simulated(mapped, arch, inputs), expected);
  return mapped.mapping.ii;
}

/// Gives the mapper's own result back as an outside one, with one in `step` of its routes.
OrRefusal<Mapped> given_back(const Mapped& mapped, const Architecture& arch, int step) {
  OutsideMapping outside = parse_mappings(mapping_json({&mapped, 1}, arch), "test").at(0);
  int position = 0;
  std::erase_if(outside.paths, [&](const auto&) { return ++position % step != 0; });
  return adopt(outside, mapped, arch);
}

TEST(Execution, OutsideMappingsWithAllSomeOrNoneOfTheirRoutes) {
  for (arch::Description description :
       {array(1, 1), array(2, 2), array(4, 4), array(3, 5, Topology::Torus), with_late_addends()}) {
    description.control_words = description.stream_contexts = 64;
    const Architecture arch(description);
    std::vector<Program> programs;
    for (int seed = 0; seed < 8; ++seed) {
      programs.push_back(random_program(seed, {.operations = 4 + seed, .every_kind = true}, arch));
    }
    if (arch.rows() == arch.columns()) {
      programs.push_back(weight_stationary(arch.rows(), 5, 2));
      programs.push_back(output_stationary(arch.rows(), 5, 2));
    }
    for (const Program& program : programs) {
      SCOPED_TRACE(fmt::format("program {} on {} rows", &program - programs.data(), arch.rows()));
      const Mapped mapped = map(program, arch);
      const Tensors inputs = random_tensors(program);
      for (int step : {1, 2, 1000}) {
        const OrRefusal<Mapped> adopted = given_back(mapped, arch, step);
        ASSERT_TRUE(adopted) << adopted.error().reason;
        if (step == 1) {
          EXPECT_EQ(mapping_json({&*adopted, 1}, arch), mapping_json({&mapped, 1}, arch));
        } else {
          EXPECT_EQ(simulated(*adopted, arch, inputs), interpreted(program, inputs));
        }
      }
    }
  }
}

TEST(Execution, RandomProgramsOnUnusualArrays) {
  const arch::Description descriptions[] = {
      array(1, 1),
      array(5, 1),
      array(4, 4),
      array(4, 4, Topology::Ring),
      array(3, 4, Topology::Torus),
      array(6, 6, Topology::OneHop),
      {.columns = 2, .rows = 2, .topology = Topology::KingMesh, .registers = 20},
      {.registers = 5, .divide_latency = 9},
      {.link_latency = 2, .tile_overrides = {{.at = {1, 1}, .exists = false}}},
      {.latencies = {{Opcode::Mul, 3}, {Opcode::Xor, 4}, {Opcode::Rem, 6}}, .load_latency = 3},
      {.columns = 1, .rows = 1, .latencies = {{Opcode::Add, 2}, {Opcode::Mov, 3}}},
      with_late_addends(),
      with_late_addends(array(3, 1)),
      with_late_addends({.columns = 2, .rows = 2, .load_latency = 6}),
  };
  int seed = 0;
  for (arch::Description description : descriptions) {
    description.control_words = description.stream_contexts = 64;
    for (double placed : {0.0, 0.0, 0.0, 0.0, 0.5, 0.5, 1.0, 1.0}) {
      SCOPED_TRACE(++seed);
      checked_ii(random_program(seed, {4 + seed % 9, true, placed, seed % 2 == 0},
                                Architecture(description)),
                 description);
    }
  }
}

TEST(Execution, HoldsAndDrainsAtTheirShortestPeriod) {
  const std::pair<int, arch::Description> arrays[] = {
      {1, {}},
      {1, with_late_addends()},
      {1, {.link_overrides = {{.from = {1, 1}, .to = {2, 1}, .latency = 3}}}},
      {1, {.link_overrides = {{.from = {2, 2}, .to = {2, 1}, .latency = 2}}}},
      {2, {.link_overrides = {{.from = {1, 1}, .to = {2, 1}, .exists = false}}}},
  };
  for (const auto& [ii, description] : arrays) {
    for (const auto make : {weight_stationary, output_stationary}) {
      const int period = map(make(4, 4, 3), Architecture(description)).mapping.min_period;
      EXPECT_EQ(checked_ii(make(4, period, 3), description), ii);
    }
  }
}

TEST(Execution, BoundElements) { EXPECT_EQ(checked_ii(small_gemm(), {}), 1); }

TEST(Execution, AHistogramWithRepeatedBins) {
  EXPECT_EQ(checked_ii(histogram(200, 3), {}), 2);
  EXPECT_EQ(checked_ii(histogram(200, 3), array(1, 1)), 2);
}

TEST(Execution, ADotProductWithFewResources) {
  EXPECT_EQ(checked_ii(dot_product(10), array(1, 1)), 2);
  EXPECT_EQ(checked_ii(dot_product(10), {.columns = 2, .rows = 4, .control_words = 8}), 1);
}

TEST(Execution, ASlowSumWaitsForItselfButNotForItsLoads) {
  EXPECT_EQ(checked_ii(dot_product(10), {.load_latency = 9}), 1);
  EXPECT_EQ(checked_ii(dot_product(10), {.latencies = {{Opcode::Add, 2}}}), 1);
  EXPECT_EQ(checked_ii(dot_product(10), {.latencies = {{Opcode::Add, 6}}}), 5);
}

TEST(Execution, ACellIsLoadedOnlyAfterItsSlowUpdate) {
  EXPECT_EQ(checked_ii(histogram(200, 3), {.latencies = {{Opcode::Add, 3}}, .load_latency = 4}), 7);
}

/// y = `combine` of x and z, where each of four rows is a period.
Program over_rows(const std::function<Operand(Builder&, Operand, Operand)>& combine) {
  Builder builder("rows");
  const tilearray::Affine row = tilearray::loop_index(builder.loop("i", 4));
  const tilearray::Affine column = tilearray::loop_index(builder.loop("j", 9));
  builder.set_period(1);
  const auto matrix = [&](const char* name) {
    return tilearray::Stream{builder.tensor(name, ir::Type::I32, {4, 9}), {row, column}};
  };
  const Operand x = builder.load(matrix("x"));
  const Operand z = builder.load(matrix("z"));
  const Operand y = combine(builder, x, z);
  builder.store(y, matrix("y"));
  return builder.build();
}

TEST(LateOperands, AMultiplyAddFeedsItselfInTheNextStep) {
  const Program sums = over_rows([](Builder& builder, Operand x, Operand z) {
    return builder.accumulate(Opcode::Mac, {x, z}, x, 1);
  });
  const Architecture arch(with_late_addends());
  EXPECT_EQ(checked_ii(sums, arch.description()), 1);
  EXPECT_THAT(assembly(map(sums, arch), arch), testing::HasSubstr("[late([DELAYED1], 3 steps)]"));
}

TEST(LateOperands, ACarriedFactorWaitsForTheWholeOperation) {
  const Program powers = over_rows([](Builder& builder, Operand x, Operand z) {
    const Operand start = builder.compute(Opcode::Mov, {x});
    const Operand next = builder.compute(Opcode::Mac, {z, start, x});
    Node& carried = builder.node(start.node);
    carried.operands[0] = tilearray::value_of(next.node, 1);
    carried.initial = immediate(1);
    carried.restart_loops = 1;
    return next;
  });
  EXPECT_EQ(checked_ii(powers, with_late_addends()), 5);
}

TEST(LateOperands, AHeldAddendIsSwappedInLate) {
  const Program biased = over_rows([](Builder& builder, Operand x, Operand z) {
    return builder.compute(Opcode::Mac, {builder.hold(z, 0), x, x});
  });
  EXPECT_EQ(checked_ii(biased, with_late_addends()), 1);
}

TEST(LateOperands, OneHeldValueCannotBeAddendAndFactor) {
  const Program both = over_rows([](Builder& builder, Operand x, Operand z) {
    const Operand held = builder.hold(z, 0);
    return builder.compute(Opcode::Mac, {held, held, x});
  });
  const OrRefusal<Mapped> mapped = try_map(both, Architecture(with_late_addends()));
  ASSERT_FALSE(mapped);
  EXPECT_THAT(mapped.error().reason, testing::HasSubstr("pass that value through a mov"));
}

TEST(LateOperands, ASystolicSumGrowsByWhatIsLeftOfTheLatency) {
  const Architecture arch(with_late_addends());
  // The first row only multiplies, and is done when the second wants its addend.
  EXPECT_EQ(map(weight_stationary(4, 8, 2), arch).mapping.min_period, 1 + 2 * (5 - 3));
}

TEST(LateOperands, TheVerifierKnowsWhenAnAddendIsRead) {
  arch::Description at_once = with_late_addends();
  at_once.pipeline.units = false;
  const Mapped mapped = map(small_gemm(), Architecture(at_once));
  EXPECT_THAT(find_violation(mapped, Architecture(with_late_addends())),
              testing::Optional(testing::HasSubstr("but is used at step")));
}

TEST(LateOperands, TheExactModeObeysThem) {
  const Program sums = over_rows([](Builder& builder, Operand x, Operand z) {
    return builder.accumulate(Opcode::Mac, {x, z}, builder.compute(Opcode::Add, {x, z}), 1);
  });
  const Architecture arch(with_late_addends(array(2, 2)));
  const Graph graph = build_graph(sums, arch);
  ExactResult result = search_exactly(graph, Fabric(arch), 1);
  ASSERT_TRUE(result.solution);
  const Mapped mapped{sums, make_mapping(graph, 1, *std::move(result.solution))};
  EXPECT_EQ(find_violation(mapped, arch), std::nullopt);
  const Tensors inputs = random_tensors(sums);
  EXPECT_EQ(simulated(mapped, arch, inputs), interpreted(sums, inputs));
}

/// One tile sums x * z and x * x over each row, and drains them at these places.
Program two_drains(int first, int second) {
  return over_rows([&](Builder& builder, Operand x, Operand z) {
    const auto drained = [&](Operand factor, int position) {
      const Operand sum = builder.accumulate(Opcode::Mac, {x, factor}, immediate(0), 1, on(1, 1));
      return builder.drain(sum, factor, position, on(1, 1));
    };
    const Operand products = drained(z, first);
    return builder.compute(Opcode::Sub, {products, drained(x, second)});
  });
}

TEST(SharedDrains, TakeTurnsInTheShadowRegister) {
  for (const arch::Description& description : {arch::Description{}, with_late_addends()}) {
    EXPECT_EQ(checked_ii(two_drains(0, 0), description), 2);
    EXPECT_EQ(checked_ii(two_drains(3, 1), description), 2);
  }
  EXPECT_EQ(map(two_drains(3, 1), Architecture()).mapping.min_period, 4);
}

TEST(SharedDrains, ComeFromTheExactModeAndFromOutside) {
  const Architecture arch(array(2, 2));
  const Program program = two_drains(1, 0);
  const Graph graph = build_graph(program, arch);
  ExactResult result = search_exactly(graph, Fabric(arch), 2);
  ASSERT_TRUE(result.solution);
  const Mapped mapped{program, make_mapping(graph, 2, *std::move(result.solution))};
  const OrRefusal<Mapped> adopted = given_back(mapped, arch, 1);
  ASSERT_TRUE(adopted) << adopted.error().reason;
  const Tensors inputs = random_tensors(program);
  EXPECT_EQ(simulated(*adopted, arch, inputs), interpreted(program, inputs));
}

TEST(SharedDrains, TheVerifierRejectsASumThatWaitsInTheShadowRegister) {
  const Architecture arch;
  Mapped mapped = map(two_drains(1, 1), arch);
  std::ranges::find(mapped.program.nodes, Node::Kind::Drain, &Node::kind)->position = 0;
  EXPECT_THAT(find_violation(mapped, arch),
              testing::Optional(testing::HasSubstr("the same stationary register")));
}

TEST(Execution, AFullControlMemory) {
  for (int words : {1, 2, 4, 8}) {
    EXPECT_EQ(checked_ii(additions(words), {.columns = 1, .rows = 1, .control_words = words}),
              words);
  }
}

TEST(Execution, NestedConditionsAreNoSlowerOnALargerArray) {
  Builder builder("branches");
  builder.loop("i", 50);
  const Operand x = builder.load(along(builder.tensor("x", ir::Type::I32, {50})));
  const auto with = [&](Opcode opcode, int constant) {
    return builder.compute(opcode, {x, immediate(constant)});
  };
  const Operand low = builder.compute(
      Opcode::Select, {with(Opcode::Mul, 3), with(Opcode::Sub, 7), with(Opcode::Lt, -99)});
  const Operand high = builder.compute(
      Opcode::Select, {with(Opcode::Xor, 5), with(Opcode::Ashr, 2), with(Opcode::Lt, 99)});
  builder.store(builder.compute(Opcode::Select, {low, high, with(Opcode::Lt, 0)}),
                along(builder.tensor("y", ir::Type::I32, {50})));
  EXPECT_EQ(checked_ii(builder.build(), array(4, 4)), 1);
  EXPECT_EQ(checked_ii(builder.build(), array(8, 8)), 1);
}

TEST(Execution, ReluIsSigned) {
  Builder builder("relu");
  builder.loop("i", 4);
  const int x = builder.tensor("x", ir::Type::I32, {4});
  builder.store(builder.compute(Opcode::Max, {builder.load(along(x)), immediate(0)}), along(x));
  const Architecture arch;
  EXPECT_EQ(simulated(map(builder.build(), arch), arch, {{~0U, 0, 1, 1U << 31}}),
            (Tensors{{0, 0, 1, 0}}));
}

TEST(Execution, WhatOnlyTheExactModeFinds) {
  const arch::Description ring = array(4, 4, Topology::Ring);
  const Program program = random_program(3, {10}, Architecture(ring));
  EXPECT_LT(checked_ii(program, ring, {.exact = true}), checked_ii(program, ring));
}

}  // namespace
}  // namespace synapse::mapper
