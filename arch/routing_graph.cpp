#include "arch/routing_graph.h"

#include <algorithm>
#include <array>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>
#include <deque>

namespace synapse::arch {

struct RoutingGraph::Searches {
  using Graph =
      boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property,
                            boost::property<boost::edge_weight_t, int>>;

  struct Direction {
    explicit Direction(int tiles) : graph(tiles), found(tiles) {}

    const std::vector<int>& distances(TileId start) {
      std::vector<int>& result = found[index(start)];
      if (result.empty()) {
        result.resize(found.size());
        boost::dijkstra_shortest_paths_no_color_map(
            graph, index(start),
            boost::distance_map(result.data()).distance_inf(RoutingGraph::kUnreachable));
      }
      return result;
    }

    Graph graph;
    std::vector<std::vector<int>> found;
  };

  using Links = std::vector<std::array<int, 3>>;  ///< From, to and latency.

  Searches(int tiles, Links all) : links(std::move(all)), forward(tiles), backward(tiles) {
    for (const auto [from, to, latency] : links) {
      boost::add_edge(from, to, latency, forward.graph);
      boost::add_edge(to, from, latency, backward.graph);
    }
  }
  Links links;
  Direction forward;
  Direction backward;
};

RoutingGraph::RoutingGraph(const Architecture& arch) {
  constexpr std::size_t kRemembered = 4;  // An array, and the corners that a search tries.
  thread_local std::deque<std::shared_ptr<Searches>> latest;
  Searches::Links links;
  links.reserve(arch.links().size());
  for (const Link& link : arch.links())
    links.push_back({index(link.from), index(link.to), link.latency});
  const auto known = std::ranges::find_if(latest, [&](const std::shared_ptr<Searches>& other) {
    return std::ssize(other->forward.found) == arch.tile_id_count() && other->links == links;
  });
  if (known != latest.end()) {
    searches_ = *known;
    return;
  }
  if (latest.size() == kRemembered) latest.pop_front();
  searches_ =
      latest.emplace_back(std::make_shared<Searches>(arch.tile_id_count(), std::move(links)));
}

RoutingGraph::~RoutingGraph() = default;

const std::vector<int>& RoutingGraph::distances_from(TileId tile) const {
  return searches_->forward.distances(tile);
}

const std::vector<int>& RoutingGraph::distances_to(TileId tile) const {
  return searches_->backward.distances(tile);
}

}  // namespace synapse::arch
