#include <algorithm>

#include "compiler/ir/isl/affine.h"
#include "compiler/schedule/blocking.h"
#include "compiler/schedule/nests/nest_builder.h"
#include "compiler/schedule/nests/split.h"
#include "compiler/schedule/tree.h"

namespace synapse::loops {
namespace {

using poly::TreeNode;

/// Whether a step of the tree is one statement in the loops that it was written with.
bool is_untouched(const TreeNode& step) {
  const isl::set_list sets = poly::instances(step).set_list();
  if (sets.size() != 1) return false;
  int last = -1;
  for (const TreeNode* node = &step; !node->children.empty(); node = &node->children[0]) {
    if (node->children.size() > 1) return false;
    if (!node->member) continue;
    const std::optional<int> index = poly::plain_index(*node, sets.at(0));
    if (node->unrolled || index <= last) return false;
    last = *index;
  }
  return true;
}

void collect_unrolled(const TreeNode& node, std::vector<isl::union_map>& unrolled) {
  if (node.unrolled) unrolled.push_back(poly::iterations(poly::instances(node), {*node.member}));
  for (const TreeNode& child : node.children) collect_unrolled(child, unrolled);
}

class ScheduleFollower {
 public:
  ScheduleFollower(const NestBuilder& builder, const TreeNode& tree) : builder_(builder) {
    collect_unrolled(tree, unrolled_);
    for (const TreeNode& step : poly::steps(tree)) {
      if (is_untouched(step)) untouched_.insert(poly::tuple_name(poly::instances(step).as_set()));
      if (step.member) outer_loops_.push_back(poly::instances(step));
    }
  }

  /// Nests that share an outer loop stay together even where it has one iteration, since that is
  /// what keeps a slice in the scratchpad.
  OrRefusal<std::vector<Item>> follow(const Timeline& timeline) const {
    std::vector<Timeline> groups = in_turn(timeline);
    std::vector<Item> items;
    for (std::span rest(groups); !rest.empty();) {
      const std::span together = rest.first(count_in_one_loop(rest));
      rest = rest.subspan(together.size());
      if (together.size() > 1) std::ranges::for_each(together, open_single_loop);
      OrRefusal<std::vector<Item>> placed = place_each(together);
      if (!placed) return placed;
      items.push_back(together.size() > 1 ? Item{Serial{together[0].loops[0], *std::move(placed)}}
                                          : placed->front());
    }
    return items;
  }

 private:
  /// How many of the groups stand in the same outermost loop as the first.
  std::size_t count_in_one_loop(std::span<const Timeline> groups) const {
    std::size_t most = 1;
    for (const isl::union_set& inside : outer_loops_) {
      const auto outsider = std::ranges::find_if(groups, [&](const Timeline& group) {
        return builder_.host_part(group) ||
               !isl::union_set(group.pieces[0].time.domain()).is_subset(inside);
      });
      most = std::max<std::size_t>(most, outsider - groups.begin());
    }
    return most;
  }

  OrRefusal<std::vector<Item>> place_each(std::span<const Timeline> groups) const {
    std::vector<Item> items;
    for (const Timeline& group : groups) {
      OrRefusal<Item> item = place(group);
      if (!item) return pass_on(item);
      items.push_back(*std::move(item));
    }
    return items;
  }

  OrRefusal<Item> place(const Timeline& group) const {
    if (std::optional<HostPart> part = builder_.host_part(group)) {
      const auto on_array = std::ranges::find_if_not(
          group.pieces, [&](const Piece& piece) { return builder_.needs_host(piece); });
      if (on_array == group.pieces.end()) return Item{*part};
      return refuse("{} shares a loop with a statement that runs on the host: {}", on_array->name,
                    part->reason);
    }
    if (untouched_.contains(group.pieces[0].name))
      return Item{builder_.perfect_nest(group).value()};

    Timeline inside = group;
    while (open_loop(builder_.kernel(), inside)) {
    }
    if (auto body = loop_body(builder_.kernel(), inside)) {
      Nest nest = builder_.nest_of(static_cast<int>(group.loops.size()), inside.loops, *body);
      nest.keeps_order = true;
      nest.unrolled = unrolled_loops(inside);
      return Item{nest};
    }
    inside = group;
    open_loop(builder_.kernel(), inside);
    return place_each(in_turn(inside)).map([&](std::vector<Item> body) {
      return Item{Serial{inside.loops.back(), std::move(body)}};
    });
  }

  /// For each unrolled loop of the tree, the first of the open loops that fixes its iteration.
  std::set<std::string> unrolled_loops(const Timeline& timeline) const {
    std::set<std::string> names;
    for (const isl::union_map& iteration : unrolled_) {
      for (const Piece& piece : timeline.pieces) {
        const auto fixed_by = [&](int loops) {
          return isl::union_map(indices_of(piece, loops).reverse())
              .apply_range(iteration)
              .is_single_valued();
        };
        int loops = 0;
        while (!fixed_by(loops)) ++loops;
        if (loops > 0) names.insert(timeline.loops[loops - 1].name);
      }
    }
    return names;
  }

  const NestBuilder& builder_;
  std::set<std::string> untouched_;
  std::vector<isl::union_set> outer_loops_;  ///< The instances in each.
  std::vector<isl::union_map> unrolled_;     ///< From instances to their iteration of one loop.
};

}  // namespace

OrRefusal<std::vector<Item>> split_as_scheduled(const ir::Kernel& kernel,
                                                const isl::schedule& schedule,
                                                const arch::Architecture* arch) {
  const NestBuilder builder(kernel, arch);
  return ScheduleFollower(builder, poly::to_tree(schedule))
      .follow(builder.timeline(schedule))
      .map([&](std::vector<Item> items) { return builder.finish(std::move(items)); });
}

}  // namespace synapse::loops
