#include "compiler/schedule/nests/strip_mine.h"

#include <fmt/core.h>

#include <cstdlib>

#include "compiler/schedule/nests/affine.h"

namespace synapse::loops {
namespace {

/// The loop's index becomes size * quotient + remainder - shift.
struct Strip {
  int loop = 0;
  std::int64_t size = 0;
  std::int64_t shift = 0;
};

std::vector<isl::pw_aff> computed_subscripts(const Nest& nest) {
  std::vector<isl::pw_aff> found;
  for (const ir::Statement& statement : nest.statements) {
    const auto collect = [&](const ir::Access& access) {
      for (const ir::Subscript& subscript : access.subscripts) {
        if (!subscript.affine || to_affine(*subscript.affine, statement.domain)) continue;
        found.push_back(subscript.affine->gist(statement.domain));
      }
    };
    collect(statement.target);
    for (const ir::Op& op : statement.ops) collect(op.access);
  }
  return found;
}

/// The strips within which a quotient of one loop's index stays the same.
std::optional<Strip> strip_for(const isl::aff& fraction, const Nest& nest) {
  const isl::val divisor = isl::manage(isl_aff_get_denominator_val(fraction.get()));
  const std::optional<Affine> numerator = to_affine(fraction.scale(divisor));
  if (!numerator || is_constant(*numerator)) return std::nullopt;
  const int loop = static_cast<int>(numerator->coefficients.size()) - 1;
  const std::int64_t step = numerator->coefficients[loop];
  if (loop < nest.shared || !is_constant(nest.loops[loop].extent) || std::abs(step) != 1 ||
      *numerator != loop_index(loop, step, numerator->constant)) {
    return std::nullopt;
  }
  const std::int64_t size = divisor.num_si();
  const std::int64_t shift = step == 1 ? numerator->constant : -numerator->constant - 1;
  return Strip{loop, size, (shift % size + size) % size};
}

Nest apply(Nest nest, const Strip& strip) {
  const int count = static_cast<int>(nest.loops.size());
  std::vector<Affine> old_indices;
  for (int loop = 0; loop < count; ++loop)
    old_indices.push_back(loop_index(loop + (loop >= strip.loop)));
  old_indices[strip.loop] =
      add_scaled(old_indices[strip.loop], loop_index(strip.loop, strip.size, -strip.shift));
  for (tilearray::Loop& loop : nest.loops) {
    Affine extent{loop.extent.constant};
    for (int outer = 0; outer < count; ++outer) {
      extent = add_scaled(extent, old_indices[outer], loop.extent.coefficient(outer));
    }
    loop.extent = extent;
  }
  tilearray::Loop& quotient = nest.loops[strip.loop];
  quotient.extent = {(quotient.extent.constant + strip.shift + strip.size - 1) / strip.size};
  nest.loops.insert(nest.loops.begin() + strip.loop + 1,
                    {fmt::format("{}_mod{}", quotient.name, strip.size), {strip.size}});
  for (ir::Statement& statement : nest.statements)
    statement = reindex(statement, old_indices, nest.loops);
  return nest;
}

std::vector<Strip> strips(const Nest& nest) {
  std::vector<Strip> found;
  for (const isl::pw_aff& subscript : computed_subscripts(nest)) {
    subscript.foreach_piece([&](const isl::set&, const isl::multi_aff& piece) {
      const isl::aff function = piece.at(0);
      for (int div = 0; div < isl_aff_dim(function.get(), isl_dim_div); ++div) {
        const auto strip = strip_for(isl::manage(isl_aff_get_div(function.get(), div)), nest);
        if (strip) found.push_back(*strip);
      }
    });
  }
  return found;
}

}  // namespace

Nest strip_mine_divisions(Nest nest) {
  for (const Strip& strip : strips(nest)) {
    if (strip.size >= nest.loops[strip.loop].extent.constant) continue;
    Nest mined = apply(nest, strip);
    if (computed_subscripts(mined).size() < computed_subscripts(nest).size()) {
      return strip_mine_divisions(std::move(mined));
    }
  }
  return nest;
}

}  // namespace synapse::loops
