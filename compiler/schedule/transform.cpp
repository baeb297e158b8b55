#include "compiler/schedule/transform.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/schedule/ast.h"
#include "compiler/schedule/tiler.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

/// The way from the root down to a statement.
class Path {
 public:
  Path(TreeNode& tree, const std::string& statement) : statement_(statement) {
    const isl::union_set own = instances(tree, statement);
    if (own.is_empty()) {
      throw UserError("the schedule has no statement '{}'; it has {}", statement,
                      fmt::join(statement_names(tree), ", "));
    }
    domain_ = own.set_list().at(0);
    for (TreeNode* node = &tree;;) {
      nodes.push_back(node);
      if (node->kind == TreeNode::Kind::Loop) loops.push_back(node);
      if (node->kind == TreeNode::Kind::Leaf) break;
      node = &*std::ranges::find_if(node->children, [&](const TreeNode& child) {
        return !instances(child, statement).is_empty();
      });
    }
  }

  std::vector<std::string> describe() const {
    std::vector<std::string> names;
    for (const TreeNode* loop : loops)
      names.push_back(describe_function(part_for(*loop->member, domain_), domain_));
    return names;
  }

  int depth(const LoopName& name) const {
    const std::vector<std::string> names = describe();
    const int* number = std::get_if<int>(&name);
    const auto found = number != nullptr
                           ? *number
                           : std::ranges::find(names, std::get<std::string>(name)) - names.begin();
    if (found >= 0 && found < std::ssize(names)) return static_cast<int>(found);
    throw UserError("{} is in no loop {}; its {} loops, numbered from 0, are [{}]", statement_,
                    std::visit([](const auto& given) { return fmt::to_string(given); }, name),
                    names.size(), fmt::join(names, ", "));
  }

  TreeNode& loop(const LoopName& name) const { return *loops[depth(name)]; }

  void require_perfect(int outer, int inner) const {
    depth(inner);
    const auto last = std::ranges::find(nodes, loops[inner]);
    for (auto node = std::ranges::find(nodes, loops[outer]); node != last; ++node) {
      if ((*node)->kind != TreeNode::Kind::Sequence) continue;
      throw UserError(
          "loops {} and {} of {} have other statements between them: distribute loop {} first",
          outer, inner, statement_, outer);
    }
  }

  const isl::set& domain() const { return domain_; }

  std::vector<TreeNode*> nodes;
  std::vector<TreeNode*> loops;

 private:
  std::string statement_;
  isl::set domain_;
};

isl::union_pw_aff scaled(const isl::union_pw_aff& member, std::int64_t factor) {
  return isl::manage(
      isl_union_pw_aff_scale_val(member.copy(), isl::val(context(), factor).release()));
}

TreeNode tiled(const TreeNode& band, const Tiling& tiling, const ir::Bindings& values) {
  std::vector<Cut> cuts;
  for (int at = 0; at < std::ssize(tiling.sizes); ++at)
    cuts.push_back({at, tiling.sizes[at].value(values)});
  return cut_into_tiles(band, cuts);
}

TreeNode merged(const TreeNode& first, const TreeNode& second, int depth) {
  if (depth == 0 || first.kind != TreeNode::Kind::Loop || second.kind != TreeNode::Kind::Loop) {
    return sequence({first, second});
  }
  const auto own = [](const TreeNode& node) {
    return node.member->intersect_domain(instances(node).universe());
  };
  return loop(own(first).union_add(own(second)),
              merged(first.children[0], second.children[0], depth - 1));
}

int shared_loops(const Path& a, const Path& b) {
  return static_cast<int>(std::ranges::mismatch(a.loops, b.loops).in1 - a.loops.begin());
}

}  // namespace

std::vector<std::string> statement_names(const TreeNode& tree) {
  std::vector<std::string> names;
  if (tree.instances)
    tree.instances->foreach_set([&](const isl::set& set) { names.push_back(tuple_name(set)); });
  std::ranges::sort(names);
  for (const TreeNode& child : tree.children) {
    for (const std::string& name : statement_names(child)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

std::vector<std::string> describe_loops(const TreeNode& tree, const std::string& statement) {
  TreeNode copy = tree;
  return Path(copy, statement).describe();
}

TreeNode interchange(TreeNode tree, const std::string& statement, const LoopName& a,
                     const LoopName& b) {
  const Path path(tree, statement);
  const auto [outer, inner] = std::minmax({path.depth(a), path.depth(b)});
  path.require_perfect(outer, inner);
  std::swap(path.loops[outer]->member, path.loops[inner]->member);
  std::swap(path.loops[outer]->parallel, path.loops[inner]->parallel);
  std::swap(path.loops[outer]->unrolled, path.loops[inner]->unrolled);
  return tree;
}

TreeNode reverse(TreeNode tree, const std::string& statement, const LoopName& loop) {
  TreeNode& node = Path(tree, statement).loop(loop);
  node.member = scaled(*node.member, -1);
  return tree;
}

TreeNode skew(TreeNode tree, const std::string& statement, const LoopName& loop, const LoopName& by,
              std::int64_t factor) {
  const Path path(tree, statement);
  if (path.depth(by) >= path.depth(loop)) {
    throw UserError("loop {} of {} can be skewed only by a loop outside it, not by loop {}",
                    path.depth(loop), statement, path.depth(by));
  }
  TreeNode& node = path.loop(loop);
  node.member = node.member->add(scaled(*path.loop(by).member, factor));
  return tree;
}

TreeNode shift(TreeNode tree, const std::string& statement, const LoopName& loop,
               std::int64_t amount) {
  const Path path(tree, statement);
  TreeNode& node = path.loop(loop);
  node.member = node.member->union_add(constant(amount).insert_domain(path.domain().space()));
  return tree;
}

TreeNode tile(TreeNode tree, const std::string& statement, const LoopName& first,
              const Tiling& tiling) {
  check_sizes(tiling.sizes);
  const Path path(tree, statement);
  const int depth = path.depth(first);
  path.require_perfect(depth, depth + static_cast<int>(tiling.sizes.size()) - 1);
  TreeNode& band = *path.loops[depth];
  if (tiling.local || std::ranges::any_of(tiling.sizes, &TileSize::is_symbolic)) {
    band = TreeNode{.kind = TreeNode::Kind::Tile, .children = {band}, .tiling = tiling};
  } else {
    band = tiled(band, tiling, {});
  }
  return tree;
}

TreeNode unroll(TreeNode tree, const std::string& statement, const LoopName& loop,
                std::optional<int> factor) {
  TreeNode& node = Path(tree, statement).loop(loop);
  if (factor && *factor < 1)
    throw UserError("an unroll factor must be at least 1, not {}", *factor);
  if (factor == 1) return tree;
  if (factor) node = cut_into_tiles(node, std::array{Cut{0, *factor}});
  (factor ? node.children[0] : node).unrolled = true;
  return tree;
}

TreeNode parallel(TreeNode tree, const std::string& statement, const LoopName& loop) {
  Path(tree, statement).loop(loop).parallel = true;
  return tree;
}

TreeNode fuse(TreeNode tree, const std::string& first, const std::string& second,
              std::optional<int> depth) {
  const Path a(tree, first);
  const Path b(tree, second);
  const auto [own, other] = std::ranges::mismatch(a.nodes, b.nodes);
  const int shared = shared_loops(a, b);
  const int wanted = depth.value_or(std::min(a.loops.size(), b.loops.size()));
  if (own == a.nodes.end() || wanted <= shared) {
    throw UserError("{} and {} already share {} loops", first, second, shared);
  }
  if ((*own)->kind != TreeNode::Kind::Loop || (*other)->kind != TreeNode::Kind::Loop) {
    throw UserError("{} and {} can share only {} loops: then one has a mark, a tiling or no loop",
                    first, second, shared);
  }
  TreeNode& parent = **std::prev(own);
  const auto [early, late] = std::minmax({*own, *other});
  *early = merged(*early, *late, wanted - shared);
  *late = leaf(isl::union_set::empty(context()));
  parent = sequence(parent.children);
  const bool done = shared_loops(Path(tree, first), Path(tree, second)) == wanted;
  return done ? tree : fuse(tree, first, second, wanted);
}

TreeNode distribute(TreeNode tree, const std::string& statement, const LoopName& loop) {
  const Path path(tree, statement);
  TreeNode& node = path.loop(loop);
  const TreeNode* body = &node;
  while (body->children.size() == 1) body = &body->children[0];
  if (body->children.empty()) {
    throw UserError("loop {} of {} holds no sequence to distribute", path.depth(loop), statement);
  }
  std::vector<TreeNode> copies;
  for (const TreeNode& step : body->children) copies.push_back(restricted(node, instances(step)));
  node = sequence(copies);
  return restricted(tree, instances(tree));  // Which flattens a sequence in a sequence.
}

TreeNode strip_mine(TreeNode tree, const ir::Bindings& values) {
  if (tree.kind == TreeNode::Kind::Tile) tree = tiled(tree.children[0], tree.tiling, values);
  for (TreeNode& child : tree.children) child = strip_mine(std::move(child), values);
  return tree;
}

}  // namespace synapse::poly
