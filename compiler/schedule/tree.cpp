#include "compiler/schedule/tree.h"

#include <fmt/format.h>
#include <isl/schedule_node.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "compiler/ir/builder.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

std::string label_of(const Tiling& tiling) {
  std::vector<std::string> sizes;
  for (const auto& [block, registers] : tiling.sizes) {
    sizes.push_back(registers == 1 ? block : fmt::format("{}*{}", block, registers));
  }
  return fmt::format("{}tile({})", tiling.local ? "local_" : "", fmt::join(sizes, ", "));
}

/// 0 where the text is no number.
std::int64_t number_in(std::string_view text) {
  std::int64_t number = 0;
  return std::from_chars(text.begin(), text.end(), number).ptr == text.end() ? number : 0;
}

TreeNode read_mark(std::string label, TreeNode body) {
  Tiling tiling{.local = label.starts_with("local_tile(")};
  if (!(tiling.local || label.starts_with("tile(")) || !label.ends_with(')')) {
    return mark(std::move(label), std::move(body));
  }
  std::erase(label, ' ');
  label.pop_back();
  std::istringstream sizes(label.substr(label.find('(') + 1));
  for (std::string size; std::getline(sizes, size, ',');) {
    const std::size_t star = size.find('*');
    const std::int64_t registers = star == std::string::npos ? 1 : number_in(size.substr(star + 1));
    tiling.sizes.push_back({size.substr(0, star), static_cast<int>(std::min(registers, 999L))});
  }
  check_sizes(tiling.sizes);
  return {.kind = TreeNode::Kind::Tile, .children = {std::move(body)}, .tiling = tiling};
}

TreeNode read(const isl::schedule_node& node) {
  if (node.isa<isl::schedule_node_leaf>()) {
    return leaf(isl::manage(isl_schedule_node_get_domain(node.get())));
  }
  std::vector<TreeNode> children;
  for (unsigned at = 0; at < node.n_children(); ++at) children.push_back(read(node.child(at)));
  TreeNode body = sequence(std::move(children));
  if (instances(body).is_empty()) return body;
  if (node.isa<isl::schedule_node_mark>()) {
    return read_mark(isl::manage(isl_schedule_node_mark_get_id(node.get())).name(), body);
  }
  if (node.isa<isl::schedule_node_extension>() || node.isa<isl::schedule_node_expansion>()) {
    throw UserError("a schedule may not hold extension or expansion nodes");
  }
  if (!node.isa<isl::schedule_node_band>()) return body;
  const auto band = node.as<isl::schedule_node_band>();
  for (int at = static_cast<int>(band.n_member()) - 1; at >= 0; --at) {
    body = loop(band.partial_schedule().at(at), std::move(body));
    body.parallel = band.member_get_coincident(at);
    body.unrolled =
        isl_schedule_node_band_member_get_ast_loop_type(band.get(), at) == isl_ast_loop_unroll;
  }
  return body;
}

isl::schedule band_of(const TreeNode& first) {
  std::vector<const TreeNode*> loops{&first};
  while (loops.back()->children[0].kind == TreeNode::Kind::Loop)
    loops.push_back(&loops.back()->children[0]);
  const isl::schedule body = to_schedule(loops.back()->children[0]);
  if (body.domain().is_empty()) return body;
  std::optional<isl::multi_union_pw_aff> members;
  for (const TreeNode* next : loops) {
    const isl::union_pw_aff member = next->member->intersect_domain(body.domain().universe());
    members = members ? members->flat_range_product(member) : isl::multi_union_pw_aff(member);
  }
  auto band = body.root().child(0).insert_partial_schedule(*members).as<isl::schedule_node_band>();
  for (int at = 0; at < std::ssize(loops); ++at) {
    band = band.member_set_coincident(at, loops[at]->parallel ? 1 : 0);
    if (loops[at]->unrolled) band = band.member_set_ast_loop_unroll(at);
  }
  return band.schedule();
}

}  // namespace

std::int64_t TileSize::value(const ir::Bindings& values) const {
  if (!is_symbolic()) return number_in(block) * registers;
  if (!values.contains(block))
    throw UserError("the tile size {0} needs a value, as in {0}=16", block);
  const std::int64_t given = values.at(block);
  if (given < 1 || given > kMaxTileSize) {
    throw UserError("the tile size {} must be from 1 to {}, not {}", block, kMaxTileSize, given);
  }
  return given * registers;
}

TreeNode leaf(const isl::union_set& instances) { return {.instances = instances}; }

TreeNode loop(const isl::union_pw_aff& member, TreeNode body) {
  TreeNode node{.kind = TreeNode::Kind::Loop, .member = member};
  node.children.push_back(std::move(body));
  return node;
}

TreeNode mark(std::string label, TreeNode body) {
  return {.kind = TreeNode::Kind::Mark, .children = {std::move(body)}, .label = std::move(label)};
}

TreeNode sequence(std::vector<TreeNode> steps) {
  TreeNode node{.kind = TreeNode::Kind::Sequence};
  for (TreeNode& step : steps) {
    if (step.kind == TreeNode::Kind::Sequence) {
      std::ranges::move(step.children, std::back_inserter(node.children));
    } else if (!instances(step).is_empty()) {
      node.children.push_back(std::move(step));
    }
  }
  if (node.children.empty()) return leaf(isl::union_set::empty(context()));
  return node.children.size() == 1 ? node.children[0] : node;
}

TreeNode to_tree(const isl::schedule& schedule) { return read(schedule.root()); }

isl::schedule to_schedule(const TreeNode& tree) {
  if (tree.kind == TreeNode::Kind::Leaf) return isl::schedule::from_domain(*tree.instances);
  if (tree.kind == TreeNode::Kind::Loop) return band_of(tree);
  isl::schedule body = to_schedule(tree.children[0]);
  if (tree.kind != TreeNode::Kind::Sequence) {
    const std::string label =
        tree.kind == TreeNode::Kind::Tile ? label_of(tree.tiling) : tree.label;
    return body.root().child(0).insert_mark(identifier(label)).schedule();
  }
  for (std::size_t at = 1; at < tree.children.size(); ++at) {
    body = ir::in_sequence(body, to_schedule(tree.children[at]));
  }
  return body;
}

isl::union_set instances(const TreeNode& tree) {
  isl::union_set all = tree.instances.value_or(isl::union_set::empty(context()));
  for (const TreeNode& child : tree.children) all = all.unite(instances(child));
  return all;
}

isl::union_set instances(const TreeNode& tree, const std::string& statement) {
  isl::union_set own = isl::union_set::empty(context());
  instances(tree).foreach_set([&](const isl::set& set) {
    if (tuple_name(set) == statement) own = own.unite(set);
  });
  return own;
}

TreeNode restricted(const TreeNode& tree, const isl::union_set& kept) {
  if (tree.kind == TreeNode::Kind::Leaf) return leaf(tree.instances->intersect(kept));
  TreeNode copy = tree;
  for (TreeNode& child : copy.children) child = restricted(child, kept);
  if (tree.kind == TreeNode::Kind::Sequence || instances(copy).is_empty())
    return sequence(copy.children);
  return copy;
}

std::vector<TreeNode> steps(const TreeNode& tree) {
  return tree.kind == TreeNode::Kind::Sequence ? tree.children : std::vector{tree};
}

isl::union_map iterations(const isl::union_set& instances, const Members& members) {
  isl::union_map times = isl::union_map::from_domain(instances);
  for (const isl::union_pw_aff& member : members) {
    times = isl::manage(isl_union_map_flat_range_product(
        times.release(), isl_union_map_from_union_pw_aff(member.copy())));
  }
  return times;
}

void check_sizes(const std::vector<TileSize>& sizes) {
  constexpr int kMaxRegisters = 16;
  if (sizes.empty()) throw UserError("a tiling needs at least one size");
  for (const TileSize& size : sizes) {
    if (!size.is_symbolic() &&
        (number_in(size.block) < 1 || number_in(size.block) > kMaxTileSize)) {
      throw UserError("the tile size '{}' must be a name, or a number from 1 to {}", size.block,
                      kMaxTileSize);
    }
    if (size.registers < 1 || size.registers > kMaxRegisters) {
      throw UserError("registers must be from 1 to {}, not {}", kMaxRegisters, size.registers);
    }
  }
}

std::vector<std::string> tile_parameters(const TreeNode& tree) {
  std::vector<std::string> names;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  };
  for (const TileSize& size : tree.tiling.sizes) {
    if (size.is_symbolic()) add(size.block);
  }
  for (const TreeNode& child : tree.children) std::ranges::for_each(tile_parameters(child), add);
  return names;
}

}  // namespace synapse::poly
