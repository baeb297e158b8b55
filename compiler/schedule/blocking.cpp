#include "compiler/schedule/blocking.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/access.h"
#include "compiler/ir/isl/affine.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

bool is_box(const isl::set& domain) {
  isl::set box = domain.space().universe_set();
  for (int dim = 0; dim < static_cast<int>(domain.tuple_dim()); ++dim) {
    const isl::pw_aff own = index(domain, dim);
    box = box.intersect(own.ge_set(least(domain, dim).insert_domain(domain.space())))
              .intersect(own.le_set(greatest(domain, dim).insert_domain(domain.space())));
  }
  return box.is_equal(domain);
}

/// Whether instances meet only in the element that they all update.
bool is_local_update(const ir::Kernel& kernel, const BlockableNest& nest) {
  const ir::Statement& statement = *nest.statement;
  for (const ir::Op& op : statement.ops) {
    if (op.kind == ir::OpKind::Read && op.access.buffer == statement.target.buffer &&
        !ir::same_element(op.access, statement.target)) {
      return false;
    }
  }
  Members free;
  for (int dim : nest.free) free.emplace_back(index(statement.domain, dim));
  return isl::union_map(ir::access_relation(kernel, statement, statement.target))
      .reverse()
      .apply_range(iterations(statement.domain, free))
      .is_single_valued();
}

TreeNode blocked(const BlockableNest& nest, const Blocking& blocking) {
  const isl::set& domain = nest.statement->domain;
  TreeNode body = leaf(domain);
  for (const std::vector<int>* dims : {&nest.reduced, &nest.free}) {
    for (int dim : std::views::reverse(*dims)) body = loop(index(domain, dim), body);
  }
  Tiling tiling{.sizes = std::vector<TileSize>(nest.free.size(), {"1"}), .local = true};
  std::fill_n(tiling.sizes.rbegin(), std::min<std::size_t>(blocking.dimensions, nest.free.size()),
              TileSize{blocking.block, blocking.registers});
  if (!nest.reduced.empty()) tiling.sizes.push_back({blocking.block});
  return {.kind = TreeNode::Kind::Tile, .children = {body}, .tiling = tiling};
}

}  // namespace

std::optional<int> plain_index(const TreeNode& loop, const isl::set& domain) {
  const isl::pw_aff member = part_for(*loop.member, domain);
  for (int dim = 0; dim < static_cast<int>(domain.tuple_dim()); ++dim) {
    if (involves(member, dim) && domain.is_subset(member.eq_set(index(domain, dim)))) return dim;
  }
  return std::nullopt;
}

std::optional<BlockableNest> find_blockable(const ir::Kernel& kernel, const TreeNode& nest) {
  const isl::set_list sets = instances(nest).set_list();
  if (sets.size() != 1) return std::nullopt;
  const ir::Statement& statement =
      kernel.statements[ir::statement_index(kernel, tuple_name(sets.at(0)))];
  if (statement.condition || !ir::is_affine(statement.target) ||
      !statement.domain.is_equal(sets.at(0))) {
    return std::nullopt;
  }
  BlockableNest found{&statement};
  const TreeNode* node = nest.kind == TreeNode::Kind::Tile ? &nest.children[0] : &nest;
  for (; node->kind == TreeNode::Kind::Loop; node = &node->children[0]) {
    const std::optional<int> dim = plain_index(*node, statement.domain);
    if (!dim) return std::nullopt;
    const bool free = std::ranges::any_of(statement.target.subscripts, [&](const ir::Subscript& s) {
      return involves(*s.affine, *dim);
    });
    std::vector<int>& dims = free ? found.free : found.reduced;
    if (std::ranges::count(dims, *dim) == 0) dims.push_back(*dim);
  }
  const bool complete = found.free.size() + found.reduced.size() == statement.domain.tuple_dim();
  if (node->kind != TreeNode::Kind::Leaf || !complete || found.free.empty() ||
      !is_box(statement.domain) || !is_local_update(kernel, found)) {
    return std::nullopt;
  }
  return found;
}

bool has_blockable_reduction(const ir::Kernel& kernel, const TreeNode& tree) {
  return std::ranges::any_of(steps(tree), [&](const TreeNode& nest) {
    const std::optional<BlockableNest> found = find_blockable(kernel, nest);
    return found && !found->reduced.empty();
  });
}

void tile_blocks(const ir::Kernel& kernel, Schedule& schedule, const Blocking& blocking) {
  check_sizes({{blocking.block, blocking.registers}});
  if (blocking.dimensions != 1 && blocking.dimensions != 2) {
    throw UserError("blocks have 1 or 2 dimensions, not {}", blocking.dimensions);
  }
  const bool only_reductions = has_blockable_reduction(kernel, schedule.tree());
  std::vector<TreeNode> nests = steps(schedule.tree());
  bool tiled = false;
  for (TreeNode& nest : nests) {
    const std::optional<BlockableNest> found = find_blockable(kernel, nest);
    if (!found || (only_reductions && found->reduced.empty())) continue;
    nest = blocked(*found, blocking);
    tiled = true;
  }
  if (!tiled) {
    throw UserError(
        "the kernel has no nest to block: that takes one statement, in plain loops over a box, "
        "with a result that is no scalar. Its schedule's own tile() takes any band");
  }
  schedule.replace(sequence(nests), "the tiling");
}

}  // namespace synapse::poly
