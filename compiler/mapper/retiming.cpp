#include "compiler/mapper/retiming.h"

#include <algorithm>
#include <set>

#include "compiler/mapper/outside.h"
#include "compiler/mapper/problem.h"

namespace synapse::mapper {
namespace {

OutsideMapping::Path path_of(const Route& route, int later) {
  OutsideMapping::Path path{index(route.consumer), route.operand};
  for (const Hop& hop : route.hops) {
    OutsideMapping::Move& move = path.moves.emplace_back();
    if (hop.kind == Hop::Kind::Link) move.link = index(hop.link);
    move.file = hop.file;
    move.until = hop.end + later;
  }
  return path;
}

}  // namespace

OrRefusal<Mapped> retime(const Mapped& mapped, const std::vector<int>& delays,
                         const arch::Architecture& arch) {
  const tilearray::Program& program = mapped.program;
  OutsideMapping outside{program.name, mapped.mapping.ii};
  for (int node = 0; node < std::ssize(delays); ++node) {
    const Placement& placement = mapped.mapping.placements[node];
    outside.places.push_back({node, arch.tile(placement.tile).at, placement.time + delays[node]});
  }
  const int later = -std::ranges::min(outside.places, {}, &OutsideMapping::Place::time).time;
  for (OutsideMapping::Place& place : outside.places) place.time += later;

  const auto source = [&](const Route& route) {
    return operand_at(program, route.consumer, route.operand).node;
  };
  for (const Route& route : mapped.mapping.routes) {
    const tilearray::NodeId from = source(route);
    const bool moves = delays[index(from)] != 0 || delays[index(route.consumer)] != 0;
    if (!moves && program.node(from).kind != tilearray::Node::Kind::Hold)
      outside.paths.push_back(path_of(route, later));
  }
  return adopt(outside, mapped, arch).map([&](Mapped moved) {
    moved.mapping.bounds = mapped.mapping.bounds;
    return moved;
  });
}

}  // namespace synapse::mapper
