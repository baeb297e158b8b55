#include "compiler/passes/loop_box.h"

#include <algorithm>
#include <utility>

#include "compiler/ir/query.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler {

bool LoopBox::is_whole() const {
  return !domain_.is_empty() &&
         std::cmp_equal(ir::count_points(domain_), volume([](int) { return true; }));
}

std::int64_t LoopBox::volume(const LoopTest& counts) const {
  std::int64_t points = 1;
  for (int loop = 0; loop < rank(); ++loop)
    points *= counts(loop) ? last(loop) - first(loop) + 1 : 1;
  return points;
}

isl::set LoopBox::fixed(const LoopTest& is_fixed, bool at_end) const {
  isl::set part = domain_;
  for (int loop = 0; loop < rank(); ++loop) {
    if (!is_fixed(loop)) continue;
    part = isl::manage(isl_set_fix_si(part.release(), isl_dim_set, loop,
                                      static_cast<int>(at_end ? last(loop) : first(loop))));
  }
  return part;
}

std::optional<LoopSet> LoopBox::loops_of(const ir::Access& access) const {
  LoopSet used(rank());
  for (const ir::Subscript& subscript : access.subscripts) {
    const auto affine =
        subscript.affine ? loops::to_affine(*subscript.affine, domain_) : std::nullopt;
    if (!affine) return std::nullopt;
    for (int loop = 0; loop < rank(); ++loop)
      used[loop] = used[loop] || affine->coefficient(loop) != 0;
  }
  return used;
}

isl::union_map precedes(const ir::Kernel& kernel, const isl::set& early, const isl::set& late) {
  const isl::union_map times = kernel.order.map();
  return isl::manage(isl_union_map_lex_lt_union_map(times.intersect_domain(early).release(),
                                                    times.intersect_domain(late).release()));
}

bool reads_undisturbed(const ir::Kernel& kernel, const ir::Statement& statement,
                       const std::vector<ir::Access>& inputs) {
  const isl::set& own = statement.domain;
  const isl::map in_order = isl::manage(isl_set_lex_lt_set(own.copy(), own.copy()));
  const auto disturbs = [&](const ir::Statement& other) {
    if (std::ranges::count(inputs, other.target.buffer, &ir::Access::buffer) == 0) return false;
    return other.name == statement.name ||
           !precedes(kernel, own, other.domain)
                .range()
                .is_disjoint(precedes(kernel, other.domain, own).domain());
  };
  return in_order.is_subset(precedes(kernel, own, own)) &&
         std::ranges::none_of(kernel.statements, disturbs);
}

}  // namespace synapse::compiler
