#include "driver/regress/random_nest.h"

#include <gmock/gmock.h>

#include "compiler/ir/query.h"
#include "driver/arguments.h"
#include "driver/pipeline.h"

namespace synapse::driver {
namespace {

using arch::Topology;

void expect_reference(int first_seed, int count, const arch::Description& description,
                      EngineKind engine) {
  const arch::Architecture arch(description);
  for (int seed = first_seed; seed < first_seed + count; ++seed) {
    const ir::Kernel kernel = random_nest(seed);
    try {
      const Compiled compiled = compile(source_of(kernel), arch);
      std::vector<Tensor> tensors = make_tensors(compiled.source, seed);
      const Report report = run(compiled, views_of(tensors), {.engine = engine});
      EXPECT_EQ(report.check, Verdict::Pass) << to_text(report) << ir::to_string(kernel);
      EXPECT_THAT(report.kernels,
                  testing::Each(testing::Field(&codegen::KernelSummary::on_array, true)));
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what() << "\n" << ir::to_string(kernel);
    }
  }
}

TEST(RandomNests, OnBothEnginesOfTheDefaultArray) { expect_reference(0, 30, {}, EngineKind::Both); }

TEST(RandomNests, OnBothEnginesOfALargerTorus) {
  expect_reference(100, 15, {.columns = 8, .rows = 8, .topology = Topology::Torus},
                   EngineKind::Both);
}

TEST(RandomNests, InBlocksOfATinyScratchpad) {
  expect_reference(200, 25, {.scratchpad_kib = 2}, EngineKind::Systemc);
}

TEST(RandomNests, OnOneTile) {
  expect_reference(300, 15, {.columns = 1, .rows = 1, .control_words = 64, .stream_contexts = 16},
                   EngineKind::Systemc);
}

}  // namespace
}  // namespace synapse::driver
