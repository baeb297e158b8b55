#include "compiler/mapper/formats.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "arch/yaml.h"
#include "compiler/mapper/problem.h"
#include "compiler/tilearray/check.h"

namespace synapse::mapper {
namespace {

using OrderedJson = nlohmann::ordered_json;
using tilearray::Node;
using tilearray::NodeId;
using tilearray::Program;

/// Bytes of a name that are no UTF-8 become U+FFFD.
std::string one_line(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

/// Gives each node, edge, route, tile and link a line of its own, for people and for `diff`.
std::string laid_out(const OrderedJson& value, int depth = 0) {
  constexpr int kDepthOfNodes = 4;
  const auto lists_objects = [](const OrderedJson& member) {
    return member.is_array() && !member.empty() && member.front().is_object();
  };
  const bool is_long = value.is_object() ? std::any_of(value.begin(), value.end(), lists_objects)
                                         : lists_objects(value);
  if (depth > 0 && (!is_long || depth >= kDepthOfNodes)) return one_line(value);
  const std::string margin(2 * static_cast<std::size_t>(depth), ' ');
  std::string text;
  for (const auto& member : value.items()) {
    text += (text.empty() ? "\n  " : ",\n  ") + margin;
    if (value.is_object()) text += one_line(member.key()) + ": ";
    text += laid_out(member.value(), depth + 1);
  }
  return value.is_object() ? "{" + text + "\n" + margin + "}" : "[" + text + "\n" + margin + "]";
}

OrderedJson coordinates(arch::TileId id, const arch::Architecture& arch) {
  return OrderedJson::array({arch.tile(id).at.x, arch.tile(id).at.y});
}

OrderedJson array_json(const arch::Architecture& arch) {
  OrderedJson tiles = OrderedJson::array();
  for (const arch::Tile& tile : arch.tiles()) {
    arch::UnitSet units = tile.units;
    if (tile.has_memory()) units.insert(arch::Unit::Mem);
    tiles.push_back({{"at", coordinates(tile.id, arch)},
                     {"units", arch::names(units, arch.description())},
                     {"register_files", tile.register_files},
                     {"file_depth", tile.file_depth}});
  }
  OrderedJson links = OrderedJson::array();
  for (const arch::Link& link : arch.links()) {
    links.push_back({{"id", links.size()},
                     {"from", coordinates(link.from, arch)},
                     {"to", coordinates(link.to, arch)},
                     {"latency", link.latency}});
  }
  return {{"columns", arch.columns()},      {"rows", arch.rows()},
          {"max_ii", arch.control_words()}, {"max_stages", arch.stages() - 1},
          {"load_ports", arch::kLoadPorts}, {"stream_contexts", arch.stream_contexts()},
          {"tiles", std::move(tiles)},      {"links", std::move(links)}};
}

/// What a node takes of its tile; null for a forward.
OrderedJson resource_of(const Node& node, const Task& task) {
  if (task.demand.taps > 0) return "tap";
  switch (node.kind) {
    case Node::Kind::Compute:
      return "unit";
    case Node::Kind::Load:
    case Node::Kind::Count:
      return "load_port";
    case Node::Kind::Store:
      return "store_port";
    case Node::Kind::Forward:
      return nullptr;
    default:
      return "stationary";
  }
}

OrderedJson node_json(const Problem& problem, int id, const arch::Architecture& arch) {
  const Node& node = problem.program.nodes[id];
  const Task& task = problem.graph.tasks[problem.graph.task_of[id]];
  const Group& group = problem.graph.groups[task.group];
  const bool leads_group = index(group.node) == id;
  const bool leads_task = index(task.node) == id;
  arch::UnitSet units = group.units;
  if (group.demand.loads + group.demand.stores > 0) {
    units = {group.indexed ? arch::Unit::MemIndexed : arch::Unit::Mem};
  }
  const auto only_if = [](bool holds, int value) {
    return holds ? OrderedJson(value) : OrderedJson();
  };
  return {{"id", id},
          {"operation", operation_name(problem.program, NodeId{id})},
          {"type", ir::name(node.type)},
          {"source", node.origin},
          {"resource", resource_of(node, task)},
          {"units", arch::names(units, arch.description())},
          {"immediate", only_if(leads_task && task.immediate != 0, task.immediate)},
          {"tile", group.tile ? coordinates(*group.tile, arch) : OrderedJson()},
          {"same_tile_as", only_if(!leads_group, index(group.node))},
          {"same_time_as", only_if(!leads_task, index(task.node))}};
}

OrderedJson edges_json(const Problem& problem) {
  OrderedJson edges = OrderedJson::array();
  for (const Edge& edge : problem.graph.edges) {
    if (!is_operand(problem.graph, edge)) continue;
    const Dependence dependence = dependence_of(problem, edge);
    edges.push_back({{"from", index(dependence.from)},
                     {"to", index(edge.consumer)},
                     {"operand", edge.operand},
                     {"distance", dependence.distance},
                     {"latency", dependence.latency},
                     {"ready", edge.ready},
                     {"min_travel", edge.must_move ? 1 : 0},
                     {"routed", edge.routed()}});
  }
  return edges;
}

OrderedJson orderings_json(const Problem& problem) {
  OrderedJson orderings = OrderedJson::array();
  for (const Edge& edge : std::span(problem.graph.edges).last(problem.program.orderings.size())) {
    orderings.push_back({{"from", index(problem.graph.tasks[edge.from].node)},
                         {"to", index(problem.graph.tasks[edge.to].node)},
                         {"distance", edge.distance},
                         {"latency", edge.delay(0)}});
  }
  return orderings;
}

OrderedJson problem_json(const std::string& name, const Mapped& mapped, const Fabric& fabric) {
  const Problem problem = problem_of(mapped, fabric.arch());
  const Limit lowest = value_or_throw(lowest_ii(problem, fabric));
  OrderedJson nodes = OrderedJson::array();
  for (int id = 0; id < std::ssize(problem.program.nodes); ++id) {
    nodes.push_back(node_json(problem, id, fabric.arch()));
  }
  return {{"name", name},
          {"bounds",
           {{"res_mii", problem.bounds.res_mii},
            {"rec_mii", problem.bounds.rec_mii},
            {"min_ii", lowest.ii},
            {"limit", lowest.cause},
            {"recurrence", problem.bounds.recurrence}}},
          {"nodes", std::move(nodes)},
          {"edges", edges_json(problem)},
          {"orderings", orderings_json(problem)}};
}

OrderedJson placements_json(const Mapped& mapped, const arch::Architecture& arch) {
  OrderedJson placements = OrderedJson::array();
  for (int id = 0; id < std::ssize(mapped.program.nodes); ++id) {
    const Placement& placement = mapped.mapping.placements[id];
    placements.push_back({{"node", id},
                          {"operation", operation_name(mapped.program, NodeId{id})},
                          {"tile", coordinates(placement.tile, arch)},
                          {"time", placement.time}});
    if (!is_stream(mapped.program.nodes[id])) continue;
    placements.back()["port"] = placement.port;
    placements.back()["context"] = placement.context;
  }
  return placements;
}

OrderedJson routes_json(const Mapped& mapped) {
  OrderedJson routes = OrderedJson::array();
  for (const Route& route : mapped.mapping.routes) {
    const NodeId producer = operand_at(mapped.program, route.consumer, route.operand).node;
    if (mapped.program.node(producer).kind == Node::Kind::Hold) continue;
    OrderedJson hops = OrderedJson::array();
    for (const Hop& hop : route.hops) {
      hops.push_back(
          hop.kind == Hop::Kind::Link
              ? OrderedJson{{"link", index(hop.link)}}
              : OrderedJson{{"file", hop.file}, {"index", hop.write_index}, {"until", hop.end}});
    }
    routes.push_back(
        {{"to", index(route.consumer)}, {"operand", route.operand}, {"hops", std::move(hops)}});
  }
  return routes;
}

}  // namespace

std::string ProgramNames::add(const Program& program) {
  const std::string plain = OrderedJson::parse(one_line(program.name));
  std::string name = plain;
  for (int number = 2; std::ranges::find(names_, name) != names_.end(); ++number) {
    name = fmt::format("{}#{}", plain, number);
  }
  return names_.emplace_back(std::move(name));
}

std::string graph_json(std::span<const Mapped> programs, const arch::Architecture& arch) {
  const Fabric fabric(arch);
  ProgramNames names;
  OrderedJson all = OrderedJson::array();
  for (const Mapped& mapped : programs) {
    all.push_back(problem_json(names.add(mapped.program), mapped, fabric));
  }
  return laid_out({{"format", kGraphFormat},
                   {"version", kGraphVersion},
                   {"array", array_json(arch)},
                   {"programs", std::move(all)}}) +
         "\n";
}

std::string mapping_json(std::span<const Mapped> programs, const arch::Architecture& arch) {
  ProgramNames names;
  OrderedJson all = OrderedJson::array();
  for (const Mapped& mapped : programs) {
    all.push_back({{"name", names.add(mapped.program)},
                   {"ii", mapped.mapping.ii},
                   {"min_period", mapped.mapping.min_period},
                   {"placements", placements_json(mapped, arch)},
                   {"routes", routes_json(mapped)}});
  }
  return laid_out({{"format", kMappingFormat},
                   {"version", kMappingVersion},
                   {"programs", std::move(all)}}) +
         "\n";
}

}  // namespace synapse::mapper
