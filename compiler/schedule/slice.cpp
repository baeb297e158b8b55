#include "compiler/schedule/slice.h"

#include "compiler/ir/isl/affine.h"
#include "compiler/ir/isl/context.h"

namespace synapse::poly {

Slice producer_slice(const ir::Accesses& accesses, const ir::Buffer& buffer,
                     const isl::union_map& tiles) {
  const isl::set cells = ir::elements(buffer);
  const isl::union_map read = tiles.reverse().apply_range(accesses.reads.intersect_range(cells));
  const isl::map none = isl::manage(isl_map_from_domain_and_range(
      isl::set::empty(tiles.range().as_set().space()).release(), cells.copy()));
  const isl::map elements = read.is_empty() ? none : read.as_map().coalesce();
  return {elements, isl::union_map(elements).apply_range(accesses.may_writes.reverse()).coalesce()};
}

Slice producer_slice(const ir::Kernel& kernel, int buffer, const isl::union_map& tiles) {
  return producer_slice(ir::accesses(kernel), kernel.buffers[buffer], tiles);
}

SlicedCopy copy_for_tiles(const isl::map& slice, const std::string& name) {
  const auto on_copy = [&](const isl::multi_aff& part) {
    return isl::manage(isl_multi_aff_set_tuple_id(isl_multi_aff_flatten_domain(part.copy()),
                                                  isl_dim_in, identifier(name).release()));
  };
  return {isl::manage(
              isl_set_set_tuple_id(slice.wrap().flatten().release(), identifier(name).release())),
          on_copy(slice.space().domain_map_multi_aff()),
          on_copy(slice.space().range_map_multi_aff())};
}

void embed(std::span<TreeNode* const> loops, TreeNode& body, const TreeNode& producers,
           std::span<const SlicedCopy> copies) {
  isl::union_pw_multi_aff original = isl::union_pw_multi_aff::empty(context());
  isl::union_set all = isl::union_set::empty(context());
  for (const SlicedCopy& copy : copies) {
    for (int at = 0; at < std::ssize(loops); ++at) {
      const isl::union_pw_aff others = loops[at]->member->subtract_domain(copy.domain.space());
      loops[at]->member = others.union_add(isl::pw_aff(copy.tile.at(at)));
    }
    original = original.union_add(copy.original);
    all = all.unite(copy.domain);
  }
  body = sequence({restricted(pulled_back(producers, original, all), all), body});
}

TreeNode pulled_back(TreeNode tree, const isl::union_pw_multi_aff& original,
                     const isl::union_set& instances) {
  if (tree.instances) tree.instances = tree.instances->preimage(original).intersect(instances);
  if (tree.member) tree.member = tree.member->pullback(original);
  for (TreeNode& child : tree.children) child = pulled_back(std::move(child), original, instances);
  return tree;
}

}  // namespace synapse::poly
