#include "compiler/mapper/bounds.h"

#include <algorithm>
#include <array>
#include <set>

#include "compiler/mapper/recurrence.h"
#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using arch::Unit;
using tilearray::Program;

/// The units of a group that are not among `present`, as `'mul' and 'add'`.
std::string missing_units(const Group& group, arch::UnitSet present,
                          const arch::Architecture& arch) {
  if (group.indexed) return "'mem_indexed'";
  if (group.demand.loads + group.demand.stores > 0) return "'mem'";
  std::string names;
  for (int kind = 0; kind < arch::kMaxUnits; ++kind) {
    const auto unit = static_cast<Unit>(kind);
    if (!group.units.contains(unit) || present.contains(unit)) continue;
    names += fmt::format("{}'{}'", names.empty() ? "" : " and ", arch.unit_name(unit));
  }
  return names;
}

OrRefusal<void> check_units(const Program& program, const Group& group,
                            const arch::Architecture& arch) {
  const auto runs = [&](const arch::Tile& tile) { return group.finds_units_on(tile); };
  if (group.tile && runs(arch.tile(*group.tile))) return {};
  const auto able = std::ranges::find_if(arch.tiles(), runs);
  if (able == arch.tiles().end()) {
    arch::UnitSet anywhere;
    for (const arch::Tile& tile : arch.tiles()) {
      for (int kind = 0; kind < arch::kMaxUnits; ++kind) {
        if (tile.units.contains(static_cast<Unit>(kind))) anywhere.insert(static_cast<Unit>(kind));
      }
    }
    if (anywhere.contains(group.units)) anywhere = {};
    return refuse("{}: no tile has {}; add that to fu_types", describe(program, group.node),
                  missing_units(group, anywhere, arch));
  }
  if (!group.tile) return {};
  return refuse("{}: that tile lacks {}; add that to its fu_types, or use a tile such as ({}, {})",
                describe(program, group.node),
                missing_units(group, arch.tile(*group.tile).units, arch), able->at.x, able->at.y);
}

OrRefusal<void> check_arrivals(const Program& program, const Group& group,
                               const arch::Architecture& arch) {
  const auto runs = [&](const arch::Tile& tile) { return group.can_run_on(tile); };
  if (group.tile ? runs(arch.tile(*group.tile)) : std::ranges::any_of(arch.tiles(), runs))
    return {};
  return refuse(
      "{}: it reads {} computed values at once, which takes as many incoming links or register "
      "files on its tile; set num_registers to {}",
      describe(program, group.node), group.arrivals, group.arrivals * arch::kMaxFileDepth);
}

/// `tiles` memory tiles must hold a descriptor for each stream of `demand`.
OrRefusal<void> check_streams(const std::string& owner, const Demand& demand, int tiles,
                              int contexts) {
  if (demand.loads + demand.stores == 0) return {};
  const int needed =
      std::max(divide_up(demand.loads, arch::kLoadPorts * tiles), divide_up(demand.stores, tiles));
  if (needed <= contexts) return {};
  return refuse(
      "{} has {} loads and {} stores, which need {} stream_contexts on a memory tile, but the "
      "architecture has {}",
      owner, demand.loads, demand.stores, needed, contexts);
}

OrRefusal<void> check_supply(const Program& program, const Graph& graph,
                             const arch::Architecture& arch) {
  const int contexts = arch.description().stream_contexts;
  std::vector<Demand> demands(arch.tile_id_count());
  Demand total;
  for (const Group& group : graph.groups) {
    total.add(group.demand);
    if (group.tile) demands[index(*group.tile)].add(group.demand);
    if ((group.tile ? demands[index(*group.tile)] : group.demand).stationary > 1) {
      return refuse(
          "{}: a tile has one stationary register, and so room for one hold or for drains",
          describe(program, group.node));
    }
  }
  for (const arch::Tile& tile : arch.tiles()) {
    const std::string owner = fmt::format("tile ({}, {})", tile.at.x, tile.at.y);
    if (auto fits = check_streams(owner, demands[index(tile.id)], 1, contexts); !fits) return fits;
  }
  const auto memory_tiles = std::ranges::count_if(arch.tiles(), &arch::Tile::has_memory);
  const std::string owner = fmt::format("'{}'", program.name);
  if (auto fits = check_streams(owner, total, memory_tiles, contexts); !fits) return fits;
  if (total.stationary > std::ssize(arch.tiles())) {
    return refuse("'{}' has {} holds and drains, but the array has only {} tiles to keep them",
                  program.name, total.stationary, arch.tiles().size());
  }
  return {};
}

/// The distance that an edge's value is known to travel.
int known_travel(const Graph& graph, const Edge& edge, const Fabric& fabric) {
  const auto from = graph.groups[graph.source_group(edge)].tile;
  const auto to = graph.groups[graph.target_group(edge)].tile;
  return edge.routed() && from && to ? fabric.distance(*from, *to) : 0;
}

void raise(Limit& limit, int uses, int supply, std::string_view what, std::string_view where) {
  if (uses == 0 || supply == 0 || divide_up(uses, supply) <= limit.ii) return;
  limit = {divide_up(uses, supply), fmt::format("{} {} on {}", uses, what, where)};
}

std::string counted(int count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// An iteration must end within the waves that the array remembers.
void limit_by_length(Limit& limit, const Graph& graph, const std::vector<int>& delays,
                     const arch::Architecture& arch) {
  std::vector<int> times(graph.tasks.size());
  for (int task : graph.order) {
    for (int id : graph.tasks[task].in) {
      const Edge& edge = graph.edges[id];
      if (edge.distance <= 0) times[task] = std::max(times[task], times[edge.from] + delays[id]);
    }
  }
  const int steps = std::ranges::max(times) + 1;
  while (steps - 1 > latest_time(arch, limit.ii)) {
    limit = {limit.ii + 1, fmt::format("a path of {} steps, where the array remembers {} waves",
                                       steps, arch.stages())};
  }
}

/// A value that the program itself sends from one tile to others.
struct Shipment {
  arch::TileId from{};
  std::set<arch::TileId> to;
};

std::vector<Shipment> known_shipments(const Graph& graph) {
  std::vector<Shipment> shipments(graph.task_of.size());
  for (const Edge& edge : graph.edges) {
    const auto from = graph.groups[graph.source_group(edge)].tile;
    const auto to = graph.groups[graph.target_group(edge)].tile;
    if (!edge.routed() || !from || !to || from == to) continue;
    shipments[edge.value].from = *from;
    shipments[edge.value].to.insert(*to);
  }
  std::erase_if(shipments, [](const Shipment& shipment) { return shipment.to.empty(); });
  return shipments;
}

/// Values that enter or leave a tile share its links.
void limit_by_ports(Limit& limit, const std::vector<Shipment>& shipments,
                    const arch::Architecture& arch) {
  std::vector<int> entering(arch.tile_id_count());
  std::vector<int> leaving(arch.tile_id_count());
  for (const Shipment& shipment : shipments) {
    ++leaving[index(shipment.from)];
    for (arch::TileId tile : shipment.to) ++entering[index(tile)];
  }
  for (const arch::Tile& tile : arch.tiles()) {
    const std::string where = fmt::format(" tile ({}, {})", tile.at.x, tile.at.y);
    raise(limit, entering[index(tile.id)], std::ssize(tile.inputs), "values",
          "the links into" + where);
    raise(limit, leaving[index(tile.id)], std::ssize(tile.outputs), "values",
          "the links out of" + where);
  }
}

/// Values that cross a straight line share the links that do.
void limit_by_cuts(Limit& limit, const std::vector<Shipment>& shipments,
                   const arch::Architecture& arch, int arch::Coord::* axis, int direction) {
  const auto place = [&](arch::TileId tile) { return arch.tile(tile).at.*axis; };
  const int side = std::max(arch.columns(), arch.rows());
  const auto cross = [&](std::vector<int>& counts, arch::TileId from, arch::TileId to) {
    for (int at = place(from); direction * (place(to) - at) > 0; at += direction) ++counts[at];
  };
  std::vector<int> links(side);
  std::vector<int> values(side);
  for (const arch::Link& link : arch.links()) cross(links, link.from, link.to);
  for (const Shipment& shipment : shipments) {
    cross(values, shipment.from, std::ranges::max(shipment.to, {}, [&](arch::TileId to) {
            return direction * place(to);
          }));
  }
  for (int at = 0; at < side; ++at) {
    raise(limit, values[at], links[at], "values",
          fmt::format("{} from {} {} to {}", counted(links[at], "link"),
                      axis == &arch::Coord::x ? "column" : "row", at, at + direction));
  }
}

}  // namespace

Region whole_array(const arch::Architecture& arch) {
  Region region;
  for (const arch::Tile& tile : arch.tiles()) region.push_back(&tile);
  return region;
}

OrRefusal<void> try_feasible(const Program& program, const Graph& graph, const Fabric& fabric) {
  for (const auto check : {check_units, check_arrivals}) {
    for (const Group& group : graph.groups) {
      if (auto runs = check(program, group, fabric.arch()); !runs) return runs;
    }
  }
  if (auto fits = check_supply(program, graph, fabric.arch()); !fits) return fits;
  for (const Edge& edge : graph.edges) {
    if (known_travel(graph, edge, fabric) < Fabric::kUnreachable) continue;
    return refuse("{}: no links lead there from {}", describe(program, edge.consumer),
                  describe(program, tilearray::NodeId{edge.value}));
  }
  return {};
}

std::string_view unit_used(const Graph& graph, Unit unit) {
  if (static_cast<int>(unit) < arch::kUnitCount) return name(unit);
  return std::ranges::find_if(graph.groups,
                              [&](const Group& group) { return group.units.contains(unit); })
      ->operation;
}

Limit resource_limit(const Graph& graph, const Region& region) {
  Demand all;
  Demand indexed;
  std::array<int, arch::kMaxUnits> uses{};
  for (const Group& group : graph.groups) {
    all.add(group.demand);
    if (group.indexed) indexed.add(group.demand);
    for (int kind = 0; kind < arch::kMaxUnits; ++kind) {
      uses[kind] += group.units.contains(static_cast<Unit>(kind));
    }
  }
  Limit limit;
  const auto weigh = [&](int used, std::string_view what, int each, std::string_view noun,
                         auto has) {
    const int supply = each * static_cast<int>(std::ranges::count_if(region, has));
    raise(limit, used, supply, what, counted(supply, noun));
  };
  weigh(all.operations, "operations", 1, "tile", [](const arch::Tile*) { return true; });
  for (int kind = 0; kind < arch::kMaxUnits; ++kind) {
    const auto unit = static_cast<Unit>(kind);
    if (uses[kind] == 0) continue;
    weigh(uses[kind], fmt::format("uses of '{}'", unit_used(graph, unit)), 1, "unit",
          [&](const arch::Tile* tile) { return tile->units.contains(unit); });
  }
  if (!graph.tasks.empty()) {
    weigh(std::ranges::max(graph.tasks, {}, &Task::immediate).immediate, "different constants", 1,
          "tile", [](const arch::Tile*) { return true; });
  }
  weigh(all.loads, "loads", arch::kLoadPorts, "load port", &arch::Tile::has_memory);
  weigh(all.stores, "stores", 1, "store port", &arch::Tile::has_memory);
  weigh(indexed.loads, "indexed loads", arch::kLoadPorts, "port", &arch::Tile::has_indexed_memory);
  weigh(indexed.stores, "indexed stores", 1, "port", &arch::Tile::has_indexed_memory);
  return limit;
}

OrRefusal<Limit> try_recurrence_limit(const Program& program, const Graph& graph) {
  std::vector<int> delays;
  for (const Edge& edge : graph.edges) delays.push_back(edge.delay(0));
  return slowest_cycle(program, graph, delays);
}

std::vector<int> least_delays(const Graph& graph, const Fabric& fabric) {
  std::vector<int> delays;
  for (const Edge& edge : graph.edges) {
    delays.push_back(edge.delay(known_travel(graph, edge, fabric)));
  }
  return delays;
}

OrRefusal<Limit> try_placement_limit(const Program& program, const Graph& graph,
                                     const Fabric& fabric) {
  const std::vector<int> delays = least_delays(graph, fabric);
  OrRefusal<Limit> slowest = slowest_cycle(program, graph, delays);
  if (!slowest) return slowest;
  Limit limit = *std::move(slowest);
  limit_by_length(limit, graph, delays, fabric.arch());
  std::vector<Demand> demands(fabric.arch().tile_id_count());
  for (const Group& group : graph.groups) {
    if (group.tile) demands[index(*group.tile)].add(group.demand);
  }
  for (const arch::Tile& tile : fabric.arch().tiles()) {
    const Demand& demand = demands[index(tile.id)];
    const std::string where = fmt::format("tile ({}, {})", tile.at.x, tile.at.y);
    raise(limit, demand.operations, 1, "operations", where);
    raise(limit, demand.loads, arch::kLoadPorts, "loads", where);
    raise(limit, demand.stores, 1, "stores", where);
    raise(limit, demand.taps, 1, "drains", where);
  }
  const std::vector<Shipment> shipments = known_shipments(graph);
  limit_by_ports(limit, shipments, fabric.arch());
  for (auto axis : {&arch::Coord::x, &arch::Coord::y}) {
    for (int direction : {1, -1}) limit_by_cuts(limit, shipments, fabric.arch(), axis, direction);
  }
  return limit;
}

void check_feasible(const Program& program, const Graph& graph, const Fabric& fabric) {
  value_or_throw(try_feasible(program, graph, fabric));
}

Limit recurrence_limit(const Program& program, const Graph& graph) {
  return value_or_throw(try_recurrence_limit(program, graph));
}

Limit placement_limit(const Program& program, const Graph& graph, const Fabric& fabric) {
  return value_or_throw(try_placement_limit(program, graph, fabric));
}

}  // namespace synapse::mapper
