#include "compiler/schedule/search/target.h"

#include "compiler/ir/isl/affine.h"
#include "compiler/schedule/nests/affine.h"

namespace synapse::compiler {

bool Target::is_flattened(const loops::Nest& nest) const {
  return nest.exits() && flattened.contains(nest.statements.back().name);
}

OrRefusal<Trial> Target::try_out(const ArraySchedule& schedule, int shared) const {
  constexpr double kSamples = 4;
  std::vector<codegen::Step> steps =
      steps_of({in_serial_loops(0, shared, schedule.tree), schedule.nests});
  const std::vector<double> middle = loops::middle(schedule.nests[0].program.program().loops);
  double scale = 1;
  std::vector<codegen::Step>* body = &steps;
  for (int loop = 0; loop < shared && !body->empty(); ++loop) {
    auto& repeat = std::get<codegen::Repeat>(body->front().content);
    repeat.stride = std::max(1, static_cast<int>((2 * middle[loop] + 1) / kSamples));
    scale *= static_cast<double>(repeat.stride);
    // Only the data knows how long an open loop is, so a few iterations stand for it.
    if (middle[loop] > ir::kOpenTrips / kSamples) {
      repeat.stride = 1;
      repeat.values =
          repeat.values.intersect(poly::parameter(repeat.index)
                                      .lt_set(poly::constant(static_cast<std::int64_t>(kSamples))));
    }
    body = &repeat.body;
  }
  return codegen::try_generate(steps, allocations, image_address, arch)
      .map([&](const codegen::Generated& generated) {
        const std::optional<std::uint64_t> cycles = count_cycles(generated.image);
        return Trial{cycles ? std::optional(scale * static_cast<double>(*cycles)) : std::nullopt,
                     generated.traffic};
      });
}

}  // namespace synapse::compiler
