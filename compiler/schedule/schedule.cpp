#include "compiler/schedule/schedule.h"

#include <algorithm>

#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::poly {
namespace {

using Dependences = std::vector<Dependence>;
using Reason = std::optional<std::string>;

/// Unrolling multiplies the code, and the time that it takes to generate.
constexpr std::int64_t kMaxCopies = 256;

template <typename Narrow>
Dependences narrowed(const Dependences& dependences, Narrow narrow) {
  Dependences kept;
  for (const Dependence& dependence : dependences) {
    const isl::union_map pairs = narrow(isl::union_map(dependence.pairs));
    if (!pairs.is_empty()) kept.push_back({dependence.kind, dependence.buffer, pairs.as_map()});
  }
  return kept;
}

Dependences inside(const Dependences& dependences, const TreeNode& node) {
  const isl::union_set own = instances(node);
  return narrowed(dependences, [&](const isl::union_map& pairs) {
    return pairs.intersect_domain(own).intersect_range(own);
  });
}

Dependences within_iteration(const Dependences& dependences, const TreeNode& loop) {
  return narrowed(dependences,
                  [&](const isl::union_map& pairs) { return pairs.eq_at(*loop.member); });
}

Dependences directed(const Dependences& dependences, const TreeNode& loop, bool forward) {
  const auto order = forward ? isl_union_map_lex_lt_at_multi_union_pw_aff
                             : isl_union_map_lex_gt_at_multi_union_pw_aff;
  return narrowed(dependences, [&](const isl::union_map& pairs) {
    return isl::manage(order(pairs.copy(), isl::multi_union_pw_aff(*loop.member).release()));
  });
}

bool has_attribute(const TreeNode& node) {
  return node.parallel || node.unrolled || node.kind == TreeNode::Kind::Tile ||
         std::ranges::any_of(node.children, has_attribute);
}

/// The most iterations that the loop has for one iteration of the outer ones, if that is fixed.
std::optional<std::int64_t> trip_count(const TreeNode& loop, const Members& outer) {
  const isl::union_set own = instances(loop);
  const isl::union_map range =
      iterations(own, outer).reverse().apply_range(iterations(own, {*loop.member}));
  const isl::fixed_box box = range.as_map().range_simple_fixed_box_hull();
  return box.is_valid() ? std::optional(box.size().at(0).num_si()) : std::nullopt;
}

Reason check_tiling(const TreeNode& tile, const Dependences& open, std::size_t depth) {
  const TreeNode* loop = &tile;
  for (std::size_t at = 0; at < tile.tiling.sizes.size(); ++at) {
    loop = &loop->children[0];
    if (loop->kind != TreeNode::Kind::Loop) {
      return fmt::format("the tiling at loop {} needs {} loops, perfectly nested and not yet tiled",
                         depth, tile.tiling.sizes.size());
    }
    if (const Dependences broken = directed(open, *loop, false); !broken.empty()) {
      return fmt::format("tiles of loop {} would break {}", depth + at, describe(broken[0]));
    }
  }
  return std::nullopt;
}

/// `open` holds the dependences that no outer loop carries.
Reason check_attributes(const TreeNode& node, Dependences open, Members outer,
                        std::int64_t copies) {
  if (!has_attribute(node)) return std::nullopt;
  if (node.kind == TreeNode::Kind::Tile) {
    if (Reason reason = check_tiling(node, open, outer.size())) return reason;
  }
  if (const Dependences carried = node.parallel ? directed(open, node, true) : Dependences{};
      !carried.empty()) {
    return fmt::format("the parallel loop {} would break {}", outer.size(), describe(carried[0]));
  }
  if (node.unrolled) {
    copies *= std::min(trip_count(node, outer).value_or(kMaxCopies + 1), kMaxCopies + 1);
    if (copies > kMaxCopies) {
      return fmt::format("unrolling loop {} makes more than {} copies: unroll by a smaller factor",
                         outer.size(), kMaxCopies);
    }
  }
  if (node.kind == TreeNode::Kind::Loop) {
    open = within_iteration(open, node);
    outer.push_back(*node.member);
  }
  for (const TreeNode& child : node.children) {
    const Dependences own = node.kind == TreeNode::Kind::Sequence ? inside(open, child) : open;
    if (Reason reason = check_attributes(child, own, outer, copies)) return reason;
  }
  return std::nullopt;
}

void throw_if_refused(const Reason& reason, std::string_view step) {
  if (reason) throw UserError("{} is refused: {}", step, *reason);
}

}  // namespace

Schedule::Schedule(const ir::Kernel& kernel)
    : instances_(ir::instances(kernel)),
      dependences_(poly::dependences(kernel)),
      tree_(to_tree(kernel.order)) {
  throw_if_refused(check_attributes(tree_, dependences_, {}, 1), "the kernel's order");
}

Schedule::Schedule(const isl::schedule& order, const isl::union_map& reads,
                   const isl::union_map& writes)
    : instances_(order.domain()) {
  throw_if_refused(find_violation(instances_, {}, order), "the schedule");
  dependences_ = poly::dependences(order, reads, writes);
  replace(order, "the schedule");
}

bool Schedule::allows(const TreeNode& part) const {
  return !find_violation(instances(part), inside(dependences_, part), to_schedule(part));
}

void Schedule::replace(const TreeNode& tree, std::string_view step) {
  throw_if_refused(find_violation(instances_, dependences_, to_schedule(tree)), step);
  throw_if_refused(check_attributes(tree, dependences_, {}, 1), step);
  tree_ = tree;
}

void Schedule::replace(const isl::schedule& schedule, std::string_view step) {
  throw_if_refused(find_violation(instances_, dependences_, schedule), step);
  const TreeNode tree = to_tree(schedule);
  throw_if_refused(check_attributes(tree, dependences_, {}, 1), step);
  tree_ = tree;
}

int leading_parallel_loops(const TreeNode& nest, const std::vector<Dependence>& dependences) {
  const Dependences own = inside(dependences, nest);
  int count = 0;
  for (const TreeNode* node = &nest; node->children.size() == 1; node = &node->children[0]) {
    if (node->kind != TreeNode::Kind::Loop) continue;
    if (!directed(own, *node, true).empty()) break;
    ++count;
  }
  return count;
}

}  // namespace synapse::poly
