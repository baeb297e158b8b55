#include "compiler/schedule/tiler.h"

#include <algorithm>
#include <ranges>

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"
#include "support/error.h"

namespace synapse::poly {

isl::union_pw_aff tile_index(const isl::union_pw_aff& member, std::int64_t size) {
  return isl::manage(isl_union_pw_aff_floor(
      isl_union_pw_aff_scale_down_val(member.copy(), isl::val(context(), size).release())));
}

TreeNode cut_into_tiles(const TreeNode& band, std::span<const Cut> cuts) {
  const int depth = cuts.empty() ? 0 : std::ranges::max(cuts, {}, &Cut::loop).loop + 1;
  std::vector<const TreeNode*> loops;
  const TreeNode* inner = &band;
  for (; std::ssize(loops) < depth; inner = &inner->children[0]) {
    if (inner->kind != TreeNode::Kind::Loop)
      throw UserError("the loops to tile have a mark between them");
    loops.push_back(inner);
  }
  TreeNode result = *inner;
  for (int at = depth - 1; at >= 0; --at) {
    const auto cut = std::ranges::find(cuts, at, &Cut::loop);
    if (cut != cuts.end() && cut->size == 1) continue;
    result = loop(*loops[at]->member, std::move(result));
    result.unrolled = loops[at]->unrolled;
  }
  for (const Cut& cut : std::views::reverse(cuts)) {
    result = loop(tile_index(*loops[cut.loop]->member, cut.size), std::move(result));
    result.parallel = std::all_of(loops.begin(), loops.begin() + cut.loop + 1,
                                  [](const TreeNode* outer) { return outer->parallel; });
  }
  return result;
}

TreeNode loop_around(TreeNode body, const std::function<isl::pw_aff(const isl::set&)>& member) {
  isl::union_pw_aff all = isl::manage(isl_union_pw_aff_empty_ctx(context().get()));
  instances(body).foreach_set([&](const isl::set& set) { all = all.union_add(member(set)); });
  return loop(all, std::move(body));
}

TreeNode in_index_loops(int first, int end, TreeNode body) {
  for (int dim = end - 1; dim >= first; --dim)
    body = loop_around(std::move(body), [&](const isl::set& set) { return index(set, dim); });
  return body;
}

}  // namespace synapse::poly
