#include "compiler/schedule/nests/components.h"

#include <algorithm>

#include "compiler/ir/isl/affine.h"
#include "compiler/schedule/dependence.h"
#include "compiler/schedule/tree.h"

namespace synapse::loops {
namespace {

using Reachability = std::vector<std::vector<bool>>;

void close_transitively(Reachability& reaches) {
  for (std::size_t via = 0; via < reaches.size(); ++via) {
    for (std::vector<bool>& from : reaches) {
      if (!from[via]) continue;
      for (std::size_t to = 0; to < from.size(); ++to) from[to] = from[to] || reaches[via][to];
    }
  }
}

std::vector<Timeline> strong_components(const Timeline& timeline, const Reachability& reaches) {
  const std::size_t count = timeline.pieces.size();
  std::vector<bool> placed(count);
  const auto is_ready = [&](std::size_t piece) {
    for (std::size_t other = 0; other < count; ++other) {
      if (!placed[other] && reaches[other][piece] && !reaches[piece][other]) return false;
    }
    return !placed[piece];
  };
  std::vector<Timeline> found;
  for (std::size_t piece = 0; piece < count; ++piece) {
    if (!is_ready(piece)) continue;
    Timeline& component = found.emplace_back(Timeline{.loops = timeline.loops});
    for (std::size_t other = 0; other < count; ++other) {
      if (other != piece && !(reaches[piece][other] && reaches[other][piece])) continue;
      component.pieces.push_back(timeline.pieces[other]);
      placed[other] = true;
    }
    piece = -1;  // An earlier piece may be ready now.
  }
  return found;
}

void find_ended(const ir::Kernel& kernel, const poly::TreeNode& node,
                std::map<std::string, std::set<std::string>>& ended) {
  for (const poly::TreeNode& child : node.children) find_ended(kernel, child, ended);
  if (node.kind != poly::TreeNode::Kind::Loop) return;
  std::set<std::string> names;
  poly::instances(node).foreach_set(
      [&](const isl::set& set) { names.insert(poly::tuple_name(set)); });
  for (const ir::Statement& statement : kernel.statements) {
    if (statement.ends_loop && names.contains(statement.name))
      ended.try_emplace(statement.name, names);
  }
}

}  // namespace

isl::map same_iteration(const Piece& from, const Piece& to, int depth) {
  return indices_of(from, depth).apply_range(indices_of(to, depth).reverse());
}

PieceDependences::PieceDependences(const ir::Kernel& kernel) : kernel_(kernel) {
  poly::pairs(poly::dependences(kernel)).foreach_map([&](const isl::map& pairs) {
    pairs_[{pairs.domain_tuple_id().name(), pairs.range_tuple_id().name()}] = pairs;
  });
  if (ir::has_exits(kernel)) find_ended(kernel, poly::to_tree(kernel.order), ended_);
}

std::optional<isl::map> PieceDependences::between(const Piece& from, const Piece& to,
                                                  int depth) const {
  const auto all =
      pairs_.find({kernel_.statements[from.statement].name, kernel_.statements[to.statement].name});
  if (all == pairs_.end()) return std::nullopt;
  const isl::map pairs = all->second.intersect(same_iteration(from, to, depth));
  return pairs.is_empty() ? std::nullopt : std::optional(pairs);
}

std::vector<Timeline> PieceDependences::components(const Timeline& timeline) const {
  const int depth = static_cast<int>(timeline.loops.size());
  Reachability reaches;
  for (const Piece& from : timeline.pieces) {
    std::vector<bool>& row = reaches.emplace_back();
    for (const Piece& to : timeline.pieces) row.push_back(&from != &to && between(from, to, depth));
  }
  // A statement that left a loop which data ends would run all its iterations.
  for (std::size_t exit = 0; exit < timeline.pieces.size(); ++exit) {
    const auto inside = ended_.find(kernel_.statements[timeline.pieces[exit].statement].name);
    if (inside == ended_.end() || indices_of(timeline.pieces[exit], depth).is_injective()) continue;
    for (std::size_t other = 0; other < timeline.pieces.size(); ++other) {
      if (inside->second.contains(kernel_.statements[timeline.pieces[other].statement].name))
        reaches[exit][other] = reaches[other][exit] = true;
    }
  }
  close_transitively(reaches);
  return strong_components(timeline, reaches);
}

bool PieceDependences::are_plain() const {
  return std::ranges::none_of(
      pairs_, [](const auto& entry) { return entry.second.wrap().involves_locals(); });
}

}  // namespace synapse::loops
