#include "compiler/mapper/retiming.h"

#include <algorithm>
#include <set>

#include "compiler/mapper/outside.h"
#include "compiler/mapper/problem.h"
#include "compiler/tilearray/keys.h"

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

OrRefusal<Mapped> reroute(const Mapped& mapped, const std::vector<int>& delays,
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
  return adopt(outside, mapped, arch);
}

/// All that `reroute` reads of it.
poly::Key key_of(const Mapped& mapped) {
  const auto& [name, tensors, loops, period_loops, nodes, orderings] = mapped.program;
  poly::Key key(name, loops, period_loops, nodes, orderings, mapped.mapping.ii, tensors.size());
  for (const tilearray::Tensor& tensor : tensors)
    key.add(std::tie(tensor.name, tensor.type, tensor.shape));
  for (const auto& [tile, time, port, context] : mapped.mapping.placements)
    key.add(std::tie(tile, time, port, context));
  for (const auto& [consumer, operand, hops] : mapped.mapping.routes) {
    key.add(std::tuple(consumer, operand, hops.size()));
    for (const auto& [kind, start, end, link, tile, file, write_index] : hops)
      key.add(std::tie(kind, start, end, link, tile, file, write_index));
  }
  return key;
}

}  // namespace

OrRefusal<Mapped> retime(const Mapped& mapped, const std::vector<int>& delays,
                         const arch::Architecture& arch) {
  constexpr std::size_t kRememberedMappings = 64;
  static poly::Memo<OrRefusal<Mapped>> memo(kRememberedMappings);
  poly::Key key = key_of(mapped);
  key.add(std::tuple(delays, tilearray::array_identity(arch.description())));
  return memo.find_or(key, [&] { return reroute(mapped, delays, arch); }).map([&](Mapped moved) {
    moved.program.tensors = mapped.program.tensors;
    moved.mapping.bounds = mapped.mapping.bounds;
    return moved;
  });
}

arch::Architecture corner_of(const arch::Architecture& arch, int side) {
  arch::Description corner = arch.description();
  corner.columns = std::min(corner.columns, side);
  corner.rows = std::min(corner.rows, side);
  corner.banks = arch.banks();
  if (corner.topology == arch::Topology::Torus) corner.topology = arch::Topology::Mesh;
  const auto is_outside = [&](arch::Coord at) { return at.x >= side || at.y >= side; };
  std::erase_if(corner.tile_overrides, [&](const auto& tile) { return is_outside(tile.at); });
  std::erase_if(corner.link_overrides,
                [&](const auto& link) { return is_outside(link.from) || is_outside(link.to); });
  return arch::Architecture(std::move(corner));
}

OrRefusal<Mapped> transplant(const Mapped& mapped, const arch::Architecture& corner,
                             const arch::Architecture& whole) {
  OutsideMapping outside{mapped.program.name, mapped.mapping.ii};
  for (const Placement& placement : mapped.mapping.placements)
    outside.places.push_back(
        {static_cast<int>(outside.places.size()), corner.tile(placement.tile).at, placement.time});
  for (const Route& route : mapped.mapping.routes) {
    for (OutsideMapping::Move& move : outside.paths.emplace_back(path_of(route, 0)).moves) {
      if (!move.link) continue;
      const arch::Link& link = corner.link(arch::LinkId{*move.link});
      const std::vector<arch::LinkId>& outputs =
          whole.find_tile(corner.tile(link.from).at)->outputs;
      const auto same = std::ranges::find(outputs, corner.tile(link.to).at, [&](arch::LinkId id) {
        return whole.tile(whole.link(id).to).at;
      });
      if (same == outputs.end()) return refuse("the array lacks a link of its corner");
      move.link = index(*same);
    }
  }
  return adopt(outside, mapped, whole).map([&](Mapped moved) {
    if (moved.mapping.ii > std::max(moved.mapping.bounds.res_mii, moved.mapping.bounds.rec_mii))
      moved.mapping.bounds.limit =
          fmt::format("the {}x{} tiles that it uses", corner.columns(), corner.rows());
    return moved;
  });
}

}  // namespace synapse::mapper
