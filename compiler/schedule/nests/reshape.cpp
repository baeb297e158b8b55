#include "compiler/schedule/nests/reshape.h"

#include <algorithm>

#include "compiler/schedule/nests/affine.h"

namespace synapse::loops {
namespace {

bool varies_in_launch(const Nest& nest, const Affine& extent) {
  return std::ssize(extent.coefficients) > nest.shared;
}

/// The greatest value in a launch, as a function of the shared loops.
Affine greatest_in_launch(const Nest& nest, Affine value) {
  for (int loop = static_cast<int>(nest.loops.size()) - 1; loop >= nest.shared; --loop) {
    const std::int64_t step = value.coefficient(loop);
    value = add_scaled(value, loop_index(loop), -step);
    if (step > 0) value = add_scaled(value, add_scaled(nest.loops[loop].extent, {-1}), step);
  }
  return value;
}

/// Those of the targets come first.
std::vector<Affine> affine_subscripts(const Nest& nest, bool with_reads) {
  std::vector<Affine> found;
  const auto collect = [&](const ir::Statement& statement, const ir::Access& access) {
    for (const ir::Subscript& subscript : access.subscripts) {
      if (!subscript.affine) continue;
      if (const auto affine = to_affine(*subscript.affine, statement.domain))
        found.push_back(*affine);
    }
  };
  for (const ir::Statement& statement : nest.statements) collect(statement, statement.target);
  for (const ir::Statement& statement : nest.statements) {
    for (const ir::Op& op : statement.ops) {
      if (with_reads) collect(statement, op.access);
    }
  }
  return found;
}

/// The loop's index plus those multiples of outer ones that leave the subscripts simplest.
Affine unskewed_index(const Nest& nest, int loop) {
  // A sum that starts at zero does so in iteration 0 of each loop that its target does not use.
  const std::vector<Affine> subscripts = affine_subscripts(nest, !nest.starts_at_zero);
  const auto terms = [&](const Affine& index) {
    std::int64_t count = 0;
    for (const Affine& subscript : subscripts) {
      const Affine rest = add_scaled(subscript, index, -subscript.coefficient(loop));
      for (int other = nest.shared; other < loop; ++other) count += rest.coefficient(other) != 0;
    }
    return count;
  };
  Affine best = loop_index(loop);
  for (const Affine& subscript : subscripts) {
    const std::int64_t sign = subscript.coefficient(loop);
    Affine index = loop_index(loop);
    for (int outer = nest.shared; outer < loop && sign * sign == 1; ++outer) {
      if (nest.loops[loop].extent.coefficient(outer) != 0)
        index = add_scaled(index, loop_index(outer), sign * subscript.coefficient(outer));
    }
    if (terms(index) < terms(best)) best = index;
  }
  return best;
}

Nest over(Nest nest, const std::vector<Affine>& old_indices, const Loops& loops) {
  for (ir::Statement& statement : nest.statements)
    statement = reindex(statement, old_indices, loops);
  if (nest.hull) {
    isl::multi_aff old = nest.hull->space().identity_multi_aff_on_domain();
    for (int loop = 0; loop < std::ssize(loops); ++loop)
      old = old.set_at(loop, to_isl(old_indices[loop], nest.hull->space()));
    nest.hull = nest.hull->preimage(old);
  }
  nest.loops = loops;
  return nest;
}

}  // namespace

bool is_triangular(const Nest& nest) {
  return std::ranges::any_of(nest.loops,
                             [&](const auto& loop) { return varies_in_launch(nest, loop.extent); });
}

Nest in_box(const Nest& nest) {
  if (!is_triangular(nest)) return nest;
  Loops loops = nest.loops;
  std::vector<Affine> old_indices;
  for (int loop = 0; loop < std::ssize(loops); ++loop) {
    Affine old = loop_index(loop);
    if (varies_in_launch(nest, loops[loop].extent)) {
      const Affine index = unskewed_index(nest, loop);
      const Affine below_zero = greatest_in_launch(nest, add_scaled({}, index, -1));
      loops[loop].extent = add_scaled(add_scaled(greatest_in_launch(nest, index), below_zero), {1});
      old = add_scaled(old, below_zero, -1);
      for (int outer = 0; outer < loop; ++outer)
        old = add_scaled(old, old_indices[outer], -index.coefficient(outer));
    }
    old_indices.push_back(old);
  }
  Nest boxed = nest;
  boxed.hull = iterations(nest.loops);
  return over(std::move(boxed), old_indices, loops);
}

Nest with_innermost(const Nest& nest, int loop) {
  const int count = static_cast<int>(nest.loops.size());
  Loops loops = nest.loops;
  std::rotate(loops.begin() + loop, loops.begin() + loop + 1, loops.end());
  std::vector<Affine> old_indices;
  old_indices.reserve(count);
  for (int old = 0; old < count; ++old)
    old_indices.push_back(loop_index(old == loop ? count - 1 : old - (old > loop ? 1 : 0)));
  return over(nest, old_indices, loops);
}

}  // namespace synapse::loops
