#include "compiler/backend/array/tiling.h"

#include "compiler/backend/array/streams.h"
#include "compiler/ir/isl/context.h"

namespace synapse::codegen {
namespace {

isl::space tuple_space(const std::string& name, std::size_t dimensions) {
  return isl::space::unit(poly::context()).add_named_tuple(name, dimensions);
}

isl::pw_aff coordinate(const isl::space& space, int dimension) {
  return space.identity_multi_aff_on_domain().at(dimension);
}

isl::set from(const isl::space& space, int dimension, std::int64_t first) {
  return coordinate(space, dimension).ge_set(space.zero_aff_on_domain().add_constant(first));
}

}  // namespace

std::string shared_index(int depth) { return "serial" + std::to_string(depth); }

isl::set bind_shared(const isl::set& set, int shared) {
  isl::set result = set;
  for (int at = 0; at < shared; ++at) {
    result = result.intersect(coordinate(set.space(), at).bind(shared_index(at)));
  }
  return result;
}

isl::multi_pw_aff block_band(const tilearray::Program& program, const Tiling& tiling) {
  const isl::space space = tuple_space(kIterationTuple, program.loops.size());
  const auto last_start = [&](int loop) {
    return (program.loops[loop].extent.constant - 1) / tiling.sizes[loop] * tiling.sizes[loop];
  };
  isl::pw_aff_list members(space.ctx(), static_cast<int>(tiling.order.size()));
  isl::set first_pass = space.universe_set();
  isl::set last_pass = space.universe_set();
  for (int loop : tiling.order) {
    const std::int64_t size = tiling.sizes[loop];
    isl::pw_aff block = coordinate(space, loop).scale_down(size).floor();
    if (tiling.short_start && loop == tiling.order.back()) {
      block = block.sub(first_pass.subtract(from(space, loop, size / 2)).indicator_function());
    }
    if (tiling.short_end == loop) {
      const std::int64_t middle =
          ceil_div(last_start(loop) + program.loops[loop].extent.constant, 2);
      block = block.add(last_pass.intersect(from(space, loop, middle)).indicator_function());
    }
    members = members.add(block);
    first_pass = first_pass.subtract(from(space, loop, size));
    last_pass = last_pass.intersect(from(space, loop, last_start(loop)));
  }
  return isl::multi_pw_aff(space.add_unnamed_tuple(tiling.order.size()), members);
}

Region tile(std::shared_ptr<const mapper::Mapped> mapped, const Tiling& tiling) {
  isl::set iterations =
      bind_shared(iteration_domain(kIterationTuple, mapped->program.loops), tiling.shared);

  Region region;
  const isl::multi_pw_aff band = block_band(mapped->program, tiling);
  for (int member = 0; member < std::ssize(tiling.order); ++member) {
    region.indices.push_back("block" + std::to_string(member));
    iterations = iterations.intersect(band.at(member).bind(region.indices.back()));
  }
  region.launches.push_back({std::move(mapped), iterations.coalesce()});
  return region;
}

}  // namespace synapse::codegen
