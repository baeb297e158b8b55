#include "compiler/backend/array/tree_reader.h"

#include <algorithm>

#include "compiler/backend/array/iterations.h"
#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/isl/memo.h"
#include "support/error.h"

namespace synapse::codegen {
namespace {

using poly::TreeNode;

/// A loop around a launch: its index, and the value that this has for each instance.
struct EnclosingLoop {
  std::string index;
  isl::union_pw_aff member;
  bool is_sequence = false;
};
using EnclosingLoops = std::vector<EnclosingLoop>;
using Share = std::optional<isl::union_set>;

/// The instances of one iteration of the loops, whose indices become parameters.
isl::set bind_loops(const isl::set& instances, const EnclosingLoops& loops) {
  isl::set bound = instances;
  for (const EnclosingLoop& loop : loops)
    bound = bound.intersect(poly::part_for(loop.member, instances).bind(loop.index));
  return bound;
}

/// Without the indices that fusion has put in front.
isl::set iterations_of_launch(const isl::set& instances, const EnclosingLoops& loops,
                              unsigned in_front) {
  constexpr std::size_t kRememberedLaunches = 1 << 11;
  static poly::Memo<isl::set> memo(kRememberedLaunches);
  poly::Key key(instances, in_front);
  for (const EnclosingLoop& loop : loops) key.add(std::tie(loop.index, loop.member));
  return memo.find_or(key, [&] {
    isl_set* const bound =
        isl_set_project_out(bind_loops(instances, loops).release(), isl_dim_set, 0, in_front);
    return isl::manage(isl_set_set_tuple_name(bound, kIterationTuple)).coalesce();
  });
}

bool is_launch(const TreeNode& node) { return node.label == kLaunchMark; }

class RegionReader {
 public:
  RegionReader(const EnclosingLoops& outer, const Programs& programs, const Share& share)
      : outer_(outer), programs_(programs), share_(share) {}

  Region read(const TreeNode& mark) && {
    region_.resident = mark.label == kResidentMark;
    region_.is_listed = mark.label == kListedMark;
    descend(mark.children[0], {});
    for (std::size_t launch = 0; launch < depths_.size(); ++launch) {
      // A launch inside fewer loops than others runs where theirs start.
      isl::set& iterations = region_.launches[launch].iterations;
      for (std::size_t level = depths_[launch]; level < region_.indices.size(); ++level) {
        iterations = iterations.intersect_params(poly::constant(0).bind(region_.indices[level]));
      }
    }
    return std::move(region_);
  }

 private:
  void descend(const TreeNode& node, EnclosingLoops loops) {
    if (is_launch(node)) return add_launch(node, loops);
    if (node.kind == TreeNode::Kind::Loop) {
      loops.push_back({index_at(loops.size()), *node.member});
    } else if (node.label.starts_with(kLocalMark)) {
      region_.local.insert(node.label.substr(kLocalMark.size()));
    } else if (node.label.starts_with(kDiscardedMark)) {
      region_.discarded.insert(node.label.substr(kDiscardedMark.size()));
    }
    // Launches in a row share a block. Any other sequence counts through its steps like a loop.
    const bool counts = node.children.size() > 1 && !std::ranges::all_of(node.children, is_launch);
    for (int position = 0; position < std::ssize(node.children); ++position) {
      const TreeNode& child = node.children[position];
      EnclosingLoops own = loops;
      if (counts) {
        own.push_back({index_at(loops.size()),
                       isl::manage(isl_union_pw_aff_val_on_domain(
                           poly::instances(child).universe().release(),
                           isl::val(poly::context(), position).release())),
                       true});
      }
      descend(child, std::move(own));
    }
  }

  const std::string& index_at(std::size_t level) {
    if (level == region_.indices.size()) region_.indices.push_back(fmt::format("block{}", level));
    return region_.indices[level];
  }

  void add_launch(const TreeNode& launch, const EnclosingLoops& loops) {
    isl::set instances = poly::instances(launch).as_set();
    if (share_) instances = instances.intersect(share_->extract_set(instances.space()));
    const auto& mapped = programs_.at(poly::tuple_name(instances));
    const unsigned in_front = instances.tuple_dim() - mapped->program.loops.size();
    EnclosingLoops all = outer_;
    all.insert(all.end(), loops.begin(), loops.end());
    region_.launches.push_back({mapped, iterations_of_launch(instances, all, in_front)});
    if (mapped->program.exits() && launch.children[0].kind != TreeNode::Kind::Loop) {
      for (const EnclosingLoop& loop : all) {
        if (!loop.is_sequence) region_.launches.back().ended = loop.index;
      }
    }
    depths_.push_back(loops.size());
  }

  const EnclosingLoops& outer_;
  const Programs& programs_;
  const Share& share_;
  Region region_;
  std::vector<std::size_t> depths_;  ///< By launch: the region's loops around it.
};

Step read_step(const TreeNode& node, EnclosingLoops loops, const Programs& programs,
               const Share& share) {
  if (node.label == kBlocksMark || node.label == kResidentMark || node.label == kListedMark)
    return {RegionReader(loops, programs, share).read(node)};
  if (node.kind != TreeNode::Kind::Loop) throw InternalError("a launch stands in no block");

  Repeat repeat{.index = shared_index(static_cast<int>(loops.size()))};
  loops.push_back({repeat.index, *node.member});
  poly::instances(node).foreach_set([&](const isl::set& instances) {
    const isl::set values = bind_loops(instances, loops).params();
    repeat.values = repeat.values.is_null() ? values : repeat.values.unite(values).coalesce();
  });
  for (const TreeNode& step : poly::steps(node.children[0]))
    repeat.body.push_back(read_step(step, loops, programs, share));
  return {std::move(repeat)};
}

}  // namespace

std::vector<Step> read_steps(const TreeNode& tree, const Programs& programs, const Share& share) {
  std::vector<Step> steps;
  for (const TreeNode& step : poly::steps(tree)) {
    if (!poly::instances(step).is_empty()) steps.push_back(read_step(step, {}, programs, share));
  }
  return steps;
}

}  // namespace synapse::codegen
