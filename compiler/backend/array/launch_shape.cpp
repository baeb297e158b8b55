#include "compiler/backend/array/launch_shape.h"

#include <isl/set.h>

#include "compiler/backend/array/iterations.h"
#include "compiler/backend/array/streams.h"
#include "compiler/tilearray/keys.h"

namespace synapse::codegen {
namespace {

constexpr std::size_t kRememberedShapes = 1 << 11;

/// Holds and drains need a least number of iterations between swaps. The streams' conditions keep
/// iterations past the loop's end from having any effect.
OrRefusal<void> pad_period(LaunchShape& shape, const isl::set& iterations, bool is_all) {
  const tilearray::Program& program = shape.program();
  if (program.period_loops == 0) return {};
  const std::size_t outer = shape.first_period_loop();
  for (std::size_t loop = outer + 1; loop < shape.spans.size(); ++loop) {
    if (!shape.spans[loop].extent.is_constant()) {
      return refuse("loop {} of {} must be cut into equal blocks", program.loops[loop].name,
                    program.name);
    }
  }
  Span& span = shape.spans[outer];
  const std::int64_t least = ceil_div(shape.mapped->mapping.min_period, shape.period_stride(outer));
  if (span.extent.min() >= least) return {};

  const isl::set unpadded = spanned(shape);
  const isl::pw_aff extent = span.extent.function();
  span.extent = Formula(extent.max(extent.scale(0).add_constant(least)));
  const isl::set effective = is_all ? iterations.project_out_all_params()
                                    : iteration_domain(kIterationTuple, program.loops);
  if (!spanned(shape).subtract(unpadded).is_disjoint(effective)) {
    return refuse("blocks of loop {} of {} need at least {} iterations", program.loops[outer].name,
                  program.name, least);
  }
  shape.loops[outer].extent = {Formula(span.lower.function().add(span.extent.function())).max()};
  return {};
}

OrRefusal<void> assign_levels(LaunchShape& shape) {
  const tilearray::Program& program = shape.program();
  int levels = 0;
  for (std::size_t loop = shape.spans.size(); loop-- > 0;) {
    if (shape.spans[loop].extent.max() > 1) shape.spans[loop].level = levels++;
  }
  if (levels > arch::kLoopLevels) {
    return refuse("a block of {} has {} loops, and a launch runs {}", program.name, levels,
                  arch::kLoopLevels);
  }
  for (std::size_t loop = 0; loop < shape.spans.size(); ++loop) {
    Span& span = shape.spans[loop];
    for (std::size_t outer = 0; outer < loop; ++outer) {
      span.sloped |=
          program.loops[loop].extent.coefficient(outer) != 0 && shape.spans[outer].level >= 0;
    }
    if (span.sloped && span.lower.max() != 0) {
      return refuse("loop {} of {} is triangular, so it cannot be cut into blocks",
                    program.loops[loop].name, program.name);
    }
  }
  return {};
}

OrRefusal<LaunchShape> find_shape(const mapper::Mapped& mapped, const isl::set& iterations,
                                  bool is_all) {
  LaunchShape shape{
      .mapped = &mapped, .blocks = iterations.params().coalesce(), .loops = mapped.program.loops};
  for (int loop = 0; loop < std::ssize(shape.loops); ++loop) {
    const isl::pw_aff lower = isl::manage(isl_set_dim_min(iterations.copy(), loop));
    const isl::pw_aff upper = isl::manage(isl_set_dim_max(iterations.copy(), loop));
    shape.spans.push_back({Formula(lower), Formula(upper.sub(lower).add_constant(1))});
  }
  return pad_period(shape, iterations, is_all)
      .and_then([&] { return assign_levels(shape); })
      .map([&] { return std::move(shape); });
}

}  // namespace

std::int64_t LaunchShape::period_stride(std::size_t loop) const {
  if (loop < first_period_loop()) return 0;
  std::int64_t stride = 1;
  for (std::size_t inner = loop + 1; inner < spans.size(); ++inner)
    stride *= spans[inner].extent.max();
  return stride;
}

std::int64_t LaunchShape::most_iterations() const {
  std::int64_t count = 1;
  for (const Span& span : spans) count *= span.extent.max();
  return count;
}

isl::set spanned(const LaunchShape& shape) {
  const isl::space space =
      isl::space::unit(shape.blocks.ctx()).add_named_tuple(kIterationTuple, shape.spans.size());
  isl::set points = space.universe_set().intersect_params(shape.blocks);
  for (int loop = 0; loop < std::ssize(shape.spans); ++loop) {
    const isl::pw_aff index = space.identity_multi_aff_on_domain().at(loop);
    const isl::pw_aff lower = shape.spans[loop].lower.function().insert_domain(space);
    const isl::pw_aff extent = shape.spans[loop].extent.function().insert_domain(space);
    points = points.intersect(index.ge_set(lower)).intersect(index.lt_set(lower.add(extent)));
  }
  return points;
}

OrRefusal<LaunchShape> try_shape_of(const mapper::Mapped& mapped, const isl::set& iterations,
                                    bool is_all) {
  static poly::Memo<OrRefusal<LaunchShape>> memo(kRememberedShapes);
  const tilearray::Program& program = mapped.program;
  const poly::Key key(iterations, is_all, program.name, program.loops, program.period_loops,
                      mapped.mapping.min_period);
  OrRefusal<LaunchShape> shape =
      memo.find_or(key, [&] { return find_shape(mapped, iterations, is_all); });
  if (shape) shape->mapped = &mapped;
  return shape;
}

}  // namespace synapse::codegen
