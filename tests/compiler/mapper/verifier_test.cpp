#include "compiler/mapper/verifier.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "tests/compiler/mapper/programs.h"

namespace synapse::mapper {
namespace {

using namespace samples;
using testing::HasSubstr;
using testing::Optional;
using tilearray::NodeId;

/// What the verifier says of a right mapping after an edit.
std::optional<std::string> after(const tilearray::Program& program,
                                 const arch::Description& description,
                                 const std::function<void(Mapped&)>& edit) {
  const arch::Architecture arch(description);
  Mapped mapped = map(program, arch);
  edit(mapped);
  return find_violation(mapped, arch);
}

Route& route_to(Mapped& mapped, int consumer, int operand) {
  return *std::ranges::find_if(mapped.mapping.routes, [&](const Route& route) {
    return route.consumer == NodeId{consumer} && route.operand == operand;
  });
}

TEST(Verifier, RejectsEveryNodeMovedInTimeOrSpace) {
  const arch::Architecture arch;
  const Mapped right = map(random_program(3, {20}, arch), arch);
  EXPECT_EQ(find_violation(right, arch), std::nullopt);
  for (std::size_t id = 0; id < right.program.nodes.size(); ++id) {
    Mapped late = right;
    late.mapping.placements[id].time += right.mapping.ii;
    EXPECT_TRUE(find_violation(late, arch)) << "node " << id;
    Mapped elsewhere = right;
    arch::TileId& tile = elsewhere.mapping.placements[id].tile;
    tile = arch::TileId{(index(tile) + 1) % arch.tile_id_count()};
    EXPECT_TRUE(find_violation(elsewhere, arch)) << "node " << id;
  }
}

TEST(Verifier, RejectsAMappingForOtherLatencies) {
  const arch::Architecture machines[] = {
      arch::Architecture(), arch::Architecture({.load_latency = 2}),
      arch::Architecture({.latencies = {{arch::Opcode::Add, 3}}})};
  for (const arch::Architecture& made_for : machines) {
    const Mapped mapped = map(histogram(20, 3), made_for);
    for (const arch::Architecture& checked_on : machines) {
      EXPECT_EQ(find_violation(mapped, checked_on).has_value(), &checked_on != &made_for);
    }
  }
}

TEST(Verifier, RejectsNumbersOutOfRange) {
  const std::function<void(Mapped&)> edits[] = {
      [](Mapped& m) { m.mapping.ii = 0; },
      [](Mapped& m) { m.mapping.ii = 21; },
      [](Mapped& m) { m.mapping.placements.pop_back(); },
      [](Mapped& m) { m.mapping.placements[0].tile = arch::TileId{-1}; },
      [](Mapped& m) { m.mapping.placements[0].tile = arch::TileId{16}; },
      [](Mapped& m) { m.mapping.placements[0].time = -1; },
      [](Mapped& m) { m.mapping.placements[0].port = arch::kStorePort; },
      [](Mapped& m) { m.mapping.placements[0].context = 8; },
      [](Mapped& m) { m.mapping.routes.pop_back(); },
      [](Mapped& m) { m.mapping.routes.push_back(m.mapping.routes[0]); },
      [](Mapped& m) { m.mapping.routes[0].consumer = NodeId{99}; },
      [](Mapped& m) { m.mapping.routes[0].operand = 3; },
      [](Mapped& m) { route_to(m, 1, 0).hops[0].link = arch::LinkId{48}; },
      [](Mapped& m) { route_to(m, 1, 0).hops[0].link = arch::LinkId{0}; },
  };
  for (const auto& edit : edits) EXPECT_TRUE(after(small_gemm(), {}, edit)) << &edit - edits;
}

TEST(Verifier, JudgesByTheArchitectureThatItIsGiven) {
  const Mapped mapped = map(small_gemm(), arch::Architecture());
  EXPECT_THAT(find_violation(mapped, arch::Architecture({.link_latency = 2})),
              Optional(HasSubstr("takes 2 steps")));
  arch::Description description;
  description.units.erase(arch::Unit::Mul);
  EXPECT_THAT(find_violation(mapped, arch::Architecture(description)),
              Optional(HasSubstr("lacks its unit")));
}

TEST(Verifier, RejectsTwoUsersOfOneResource) {
  EXPECT_THAT(after(additions(2), array(1, 1), [](Mapped& m) { m.mapping.ii = 1; }),
              Optional(HasSubstr("the same unit")));
  EXPECT_THAT(after(dot_product(4), array(1, 1),
                    [](Mapped& m) { m.mapping.placements[1] = m.mapping.placements[0]; }),
              Optional(HasSubstr("the same stream port")));
  EXPECT_THAT(
      after(dot_product(4), array(1, 1),
            [](Mapped& m) { route_to(m, 3, 0).hops[0].file = route_to(m, 3, 1).hops[0].file; }),
      Optional(HasSubstr("the same register read port")));
  EXPECT_THAT(
      after(additions(1), array(1, 1),
            [](Mapped& m) { m.program.nodes[2].operands.push_back(tilearray::immediate(5)); }),
      Optional(HasSubstr("the same immediate")));
}

TEST(Verifier, RejectsTwoValuesOnOneLink) {
  tilearray::Builder builder("two");
  builder.loop("i", 4);
  const int x = builder.tensor("x", ir::Type::I32, {8});
  builder.compute(arch::Opcode::Add,
                  {builder.load(along(x), on(0, 0)), builder.load(along(x, 4), on(0, 0))},
                  on(1, 0));
  const auto send_together = [](Mapped& m) {
    m.mapping.ii = 1;
    m.mapping.placements = {{{}, 0, 0}, {{}, 0, 1}, {arch::TileId{1}, 1}};
    for (Route& route : m.mapping.routes) route.hops = {{.start = 0, .end = 1}};
  };
  EXPECT_THAT(after(builder.build(), array(2, 1), send_together), Optional(HasSubstr("same link")));
}

// One value waits from step 0 to step 5, and another from step 1 to step 2, in one file at II 2.
TEST(Verifier, FollowsTheRotationOfARegisterFile) {
  const auto with_index = [](int write_index) {
    tilearray::Builder builder("overlap");
    builder.loop("i", 4);
    const int x = builder.tensor("x", ir::Type::I32, {4});
    const tilearray::Operand first = builder.load(along(x));
    const tilearray::Operand second = builder.load(along(x));
    builder.store(second, along(x));
    builder.store(first, along(x));
    const auto wait = [](int start, int end, int index) {
      return std::vector<Hop>{{Hop::Kind::Register, start, end, {}, {}, 0, index}};
    };
    const Mapping mapping{
        .ii = 2,
        .placements = {{{}, 0, 0, 0}, {{}, 1, 0, 1}, {{}, 2, 2, 0}, {{}, 5, 2, 1}},
        .routes = {{NodeId{2}, 0, wait(1, 2, write_index)}, {NodeId{3}, 0, wait(0, 5, 0)}}};
    return find_violation({builder.build(), mapping}, arch::Architecture(array(1, 1)));
  };
  EXPECT_THAT(with_index(0), Optional(HasSubstr("the same register as")));
  EXPECT_THAT(with_index(7), Optional(HasSubstr("the same register as")));
  EXPECT_EQ(with_index(1), std::nullopt);
  EXPECT_EQ(with_index(6), std::nullopt);
}

TEST(Verifier, RejectsAnAccessThatOvertakesAnother) {
  const auto drop_a_wave = [](Mapped& m) { m.program.orderings[0].distance = 0; };
  EXPECT_THAT(after(histogram(8, 4), {}, drop_a_wave), Optional(HasSubstr("must follow store")));
}

TEST(Verifier, RejectsAPeriodTooShortForAHoldOrADrain) {
  for (const auto& program : {weight_stationary(4, 4, 2), output_stationary(4, 4, 2)}) {
    EXPECT_THAT(after(program, {}, [](Mapped& m) { --m.mapping.min_period; }),
                Optional(HasSubstr("longer period")));
  }
  EXPECT_THAT(after(weight_stationary(1, 4, 2), array(1, 1),
                    [](Mapped& m) { m.program.nodes[3].position = 1; }),
              Optional(HasSubstr("captured at step 1, but swapped in at step 1")));
}

}  // namespace
}  // namespace synapse::mapper
