#include "compat/array_backend.h"

#include "compiler/ir/isl/affine.h"
#include "compiler/schedule/search/array_schedule.h"

namespace synapse::codegen {

isl::multi_pw_aff block_band(const tilearray::Program& program, const Tiling& tiling) {
  compiler::NestProgram nest{
      .mapped = std::make_shared<const mapper::Mapped>(mapper::Mapped{program}),
      .origins = std::vector<compiler::LoopOrigin>(program.loops.size())};
  const poly::TreeNode tree = compiler::in_blocks({}, nest, tiling).tree;
  const isl::set own = tilearray::iteration_domain(program.name, program.loops);
  const isl::space space = tilearray::iteration_domain(kIterationTuple, program.loops).space();
  const isl::multi_aff renamed =
      space.identity_multi_aff_on_domain().set_range_tuple(poly::identifier(program.name));
  isl::pw_aff_list members(space.ctx(), 0);
  for (const poly::TreeNode* node = &tree.children[0]; node->member; node = &node->children[0])
    members = members.add(poly::part_for(*node->member, own).pullback(renamed));
  return isl::multi_pw_aff(space.add_unnamed_tuple(members.size()), members);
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
