#include "arch/architecture.h"

#include <gmock/gmock.h>

#include "arch/routing_graph.h"
#include "support/error.h"

namespace synapse::arch {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Link* find_link(const Architecture& arch, Coord from, Coord to) {
  for (LinkId id : arch.find_tile(from)->outputs) {
    if (arch.tile(arch.link(id).to).at == to) return &arch.link(id);
  }
  return nullptr;
}

TEST(Architecture, NumbersLinksAsNeuraDoes) {
  const Architecture arch;
  EXPECT_EQ(arch.links().size(), 48);
  EXPECT_EQ(find_link(arch, {0, 0}, {1, 0})->neura_id, 0);
  EXPECT_EQ(find_link(arch, {2, 0}, {1, 0})->neura_id, 5);
  EXPECT_EQ(find_link(arch, {1, 1}, {1, 0})->neura_id, 15);
  EXPECT_EQ(find_link(arch, {1, 3}, {1, 2})->neura_id, 42);
}

TEST(Architecture, EachTopologyHasItsLinks) {
  const auto links = [](Topology topology, int columns, int rows) {
    return Architecture({.columns = columns, .rows = rows, .topology = topology}).links().size();
  };
  EXPECT_EQ(links(Topology::KingMesh, 4, 4), 48 + 36);
  EXPECT_EQ(links(Topology::Torus, 4, 4), 64);
  EXPECT_EQ(links(Topology::Torus, 2, 1), 2);
  EXPECT_EQ(links(Topology::OneHop, 4, 4), 48 + 32);
  EXPECT_EQ(links(Topology::Ring, 5, 3), 44 - 3 * 4);
}

TEST(Architecture, OverridesRemoveAddAndSlowLinks) {
  const Architecture arch({.tile_overrides = {{.at = {3, 3}, .exists = false}},
                           .link_overrides = {{.from = {0, 0}, .to = {1, 0}, .exists = false},
                                              {.from = {0, 0}, .to = {0, 1}, .latency = 5},
                                              {.from = {2, 2}, .to = {0, 0}},
                                              {.from = {3, 3}, .to = {0, 0}}}});
  EXPECT_EQ(arch.find_tile(Coord{3, 3}), nullptr);
  EXPECT_EQ(arch.links().size(), 44);
  const RoutingGraph graph(arch);
  EXPECT_EQ(graph.distance(TileId{0}, TileId{1}), 7);
  EXPECT_EQ(graph.distances_to(TileId{0})[10], 1);
  EXPECT_EQ(graph.distance(TileId{0}, TileId{15}), RoutingGraph::kUnreachable);
}

TEST(Architecture, AnOverrideKeepsWhatItDoesNotName) {
  const Architecture arch(
      {.registers = 12, .tile_overrides = {{.at = {1, 1}, .units = {{Unit::FmulFadd}}}}});
  const Tile& tile = *arch.find_tile(Coord{1, 1});
  EXPECT_EQ(tile.register_files * tile.file_depth, 12);
  EXPECT_TRUE(tile.supports(Opcode::Fmac));
  EXPECT_FALSE(tile.supports(Opcode::Add));
}

TEST(Architecture, RefusesWhatIsOutOfRange) {
  EXPECT_THAT([] { Architecture({.columns = 0}); }, ThrowsMessage<UserError>(HasSubstr("columns")));
  EXPECT_THAT([] { Architecture({.banks = 12}); },
              ThrowsMessage<UserError>(HasSubstr("power of two")));
  EXPECT_THAT([] { Architecture({.scratchpad_kib = 1, .banks = 512}); },
              ThrowsMessage<UserError>(HasSubstr("2 KiB")));
}

}  // namespace
}  // namespace synapse::arch
