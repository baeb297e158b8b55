#include "mappings/stagger.h"

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/mapper/graph.h"
#include "compiler/mapper/outside.h"
#include "compiler/mapper/problem.h"

namespace synapse::mappings {
namespace {

using mapper::OutsideMapping;

OutsideMapping::Path path_of(const mapper::Route& route, int later) {
  OutsideMapping::Path path{index(route.consumer), route.operand};
  for (const mapper::Hop& hop : route.hops) {
    OutsideMapping::Move& move = path.moves.emplace_back();
    if (hop.kind == mapper::Hop::Kind::Link) move.link = index(hop.link);
    move.file = hop.file;
    move.until = hop.end + later;
  }
  return path;
}

}  // namespace

mapper::Mapped stagger_loads(mapper::Mapped mapped, int rows, const arch::Architecture& arch) {
  const tilearray::Program& program = mapped.program;
  OutsideMapping outside{program.name, mapped.mapping.ii};
  for (const mapper::Placement& placement : mapped.mapping.placements) {
    outside.places.push_back(
        {static_cast<int>(outside.places.size()), arch.tile(placement.tile).at, placement.time});
  }
  // The program begins with those loads, from north to south.
  const int banks = static_cast<int>(std::bit_ceil(static_cast<unsigned>(rows)));
  std::set<tilearray::NodeId> moved;
  for (int row = 1; row < rows; ++row) {
    int& time = outside.places[row].time;
    const int early = mapper::modulo(time - outside.places[0].time - row, banks);
    time -= early;
    if (early > 0) moved.insert(tilearray::NodeId{row});
  }
  if (moved.empty()) return mapped;

  const int later = -std::ranges::min(outside.places, {}, &OutsideMapping::Place::time).time;
  for (OutsideMapping::Place& place : outside.places) place.time += later;
  for (const mapper::Route& route : mapped.mapping.routes) {
    const tilearray::NodeId from = mapper::operand_at(program, route.consumer, route.operand).node;
    if (program.node(from).kind == tilearray::Node::Kind::Hold || moved.contains(from)) continue;
    outside.paths.push_back(path_of(route, later));
  }
  return mapper::adopt(outside, mapped, arch).value_or(mapped);
}

}  // namespace synapse::mappings
