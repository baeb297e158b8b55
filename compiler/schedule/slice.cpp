#include "compiler/schedule/slice.h"

#include "compiler/ir/access.h"

namespace synapse::poly {

Slice producer_slice(const ir::Kernel& kernel, int buffer, const isl::union_map& tiles) {
  const ir::Accesses all = ir::accesses(kernel);
  const isl::set cells = ir::elements(kernel.buffers[buffer]);
  const isl::union_map read = tiles.reverse().apply_range(all.reads.intersect_range(cells));
  const isl::map none = isl::manage(isl_map_from_domain_and_range(
      isl::set::empty(tiles.range().as_set().space()).release(), cells.copy()));
  const isl::map elements = read.is_empty() ? none : read.as_map().coalesce();
  return {elements, isl::union_map(elements).apply_range(all.may_writes.reverse()).coalesce()};
}

}  // namespace synapse::poly
