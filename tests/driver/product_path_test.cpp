#include <fmt/core.h>
#include <gtest/gtest.h>

#include <bit>
#include <random>

#include "arch/built_in.h"
#include "arch/encoding.h"
#include "compiler/ir/gemm.h"
#include "driver/pipeline.h"
#include "sim/systemc/machine/vectors.h"
#include "sim/systemc/model.h"

// The model multiplies matrices directly where a launch does only that. Its steps are the
// reference.
namespace synapse::driver {
namespace {

using Words = std::vector<std::uint32_t>;

struct ModelRun {
  Words memory;
  sim::RunResult result;
  sim::LaunchCounts launches;
};

/// Most are floats of a middling size, and some are any bits, infinities, NaNs or zeros.
Words mixed_words(std::size_t count, std::mt19937& random) {
  constexpr std::uint32_t kOdd[] = {0, 0x80000000, 0x7f800000, 0xff80ff80, 0xffc00001};
  Words words(count);
  for (std::uint32_t& word : words) {
    word = (random() & 0x81ff81ff) | 0x3e003e00;
    if (random() % 200 == 0) word = random() % 2 == 0 ? random() : kOdd[random() % std::size(kOdd)];
  }
  return words;
}

ModelRun run_by(sim::Path path, const arch::Architecture& arch, const arch::Image& image,
                Words memory) {
  const auto engine = sim::make_systemc_engine(arch, {.path = path});
  const sim::RunResult result = engine->run(image, memory, {});
  return {std::move(memory), result, engine->launch_counts()};
}

/// Returns how many launches were multiplied.
std::uint64_t expect_same_as_steps(const arch::Architecture& arch, const arch::Image& image,
                                   std::mt19937& random) {
  const Words memory = mixed_words(image.memory_words, random);
  const ModelRun stepped = run_by(sim::Path::Step, arch, image, memory);
  std::uint64_t multiplied = 0;
  for (int lanes = 4; lanes <= sim::model::host_lanes(); lanes *= 2) {
    sim::model::vector_lanes = lanes;
    const ModelRun automatic = run_by(sim::Path::Auto, arch, image, memory);
    EXPECT_TRUE(automatic.memory == stepped.memory) << lanes << " lanes";
    EXPECT_EQ(automatic.result.counters.cycles, stepped.result.counters.cycles);
    multiplied = automatic.launches.multiplied;
  }
  return multiplied;
}

arch::Architecture built_in(const char* name, int columns, int rows) {
  arch::Description description = arch::built_in_descriptions().at(name);
  description.columns = columns;
  description.rows = rows;
  description.scratchpad_kib = 16;
  return arch::Architecture(description);
}

arch::Image gemm_image(const ir::Kernel& kernel, const arch::Architecture& arch, int dataflow) {
  const compiler::CompileOptions options{.dataflow = static_cast<compiler::Dataflow>(dataflow)};
  return std::get<arch::Image>(compile(source_of(kernel), arch, options).executable.stages.at(0));
}

TEST(ProductPath, TakesEachDataflowAndTypeOnBothMachines) {
  std::mt19937 random;
  for (const char* name : {"neura", "asic"}) {
    const arch::Architecture arch = built_in(name, 4, 4);
    for (const ir::Type type : {ir::Type::I32, ir::Type::F32, ir::Type::BF16, ir::Type::I8}) {
      for (int dataflow = 1; dataflow <= 3; ++dataflow) {
        SCOPED_TRACE(fmt::format("{} {} {}", name, ir::name(type), dataflow));
        const arch::Image image = gemm_image(ir::make_gemm(48, 64, 64, type), arch, dataflow);
        const bool interleaves_sums =
            arch.pipeline().scratchpad && ir::is_float(type) && dataflow == 2;
        EXPECT_TRUE(expect_same_as_steps(arch, image, random) > 0 || interleaves_sums);
      }
    }
  }
}

TEST(ProductPath, AgreesOnRaggedShapesAndArrays) {
  std::mt19937 random;
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  int multiplied = 0;
  for (int trial = 0; trial < 36; ++trial) {
    SCOPED_TRACE(trial);
    const int columns = up_to(9);
    const int rows = up_to(5);
    const arch::Architecture arch = built_in(trial % 2 == 0 ? "neura" : "asic", columns, rows);
    // Only a side that the tiles do not share out may end anywhere.
    const auto side = [&] { return random() % 3 == 0 ? up_to(45) : columns * rows * up_to(2); };
    const ir::Type type = trial % 4 < 2 ? ir::Type::F32 : ir::Type::I32;
    const int shape[] = {side(), side(), side()};
    const arch::Image image =
        gemm_image(ir::make_gemm(shape[0], shape[1], shape[2], type), arch, 1 + trial % 3);
    multiplied += expect_same_as_steps(arch, image, random) > 0 ? 1 : 0;
  }
  EXPECT_GT(multiplied, 12);
}

/// One flipped bit moves a stage, an address, a trigger or a route, and must never be overlooked.
TEST(ProductPath, AgreesWhereAConfigurationIsAlmostAProduct) {
  std::mt19937 random;
  int multiplied = 0;
  constexpr int kTrials = 400;
  for (const char* name : {"neura", "asic"}) {
    const arch::Architecture arch = built_in(name, 2, 2);
    for (int dataflow = 1; dataflow <= 3; ++dataflow) {
      const arch::Image sound = gemm_image(ir::make_gemm(8, 8, 8, ir::Type::I32), arch, dataflow);
      for (int trial = 0; trial < kTrials && !HasFailure(); ++trial) {
        SCOPED_TRACE(fmt::format("{} {} {}", name, dataflow, trial));
        arch::Image image = sound;
        std::size_t at = 0;
        while (at % arch::kPacketWords == 0 || image.packets[at] == 0)
          at = random() % image.packets.size();
        image.packets[at] ^= 1U << random() % std::bit_width(image.packets[at]);
        multiplied += expect_same_as_steps(arch, image, random) > 0 ? 1 : 0;
      }
    }
  }
  EXPECT_GT(multiplied, kTrials / 4);
  EXPECT_LT(multiplied, 5 * kTrials);
}

}  // namespace
}  // namespace synapse::driver
