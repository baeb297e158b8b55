#include "arch/routing_graph.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths_no_color_map.hpp>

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

  explicit Searches(int tiles) : forward(tiles), backward(tiles) {}
  Direction forward;
  Direction backward;
};

RoutingGraph::RoutingGraph(const Architecture& arch)
    : searches_(std::make_unique<Searches>(arch.tile_id_count())) {
  for (const Link& link : arch.links()) {
    boost::add_edge(index(link.from), index(link.to), link.latency, searches_->forward.graph);
    boost::add_edge(index(link.to), index(link.from), link.latency, searches_->backward.graph);
  }
}

RoutingGraph::~RoutingGraph() = default;

const std::vector<int>& RoutingGraph::distances_from(TileId tile) const {
  return searches_->forward.distances(tile);
}

const std::vector<int>& RoutingGraph::distances_to(TileId tile) const {
  return searches_->backward.distances(tile);
}

}  // namespace synapse::arch
