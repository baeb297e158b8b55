#include "compiler/backend/source/render.h"

#include <gmock/gmock.h>

#include <climits>
#include <numeric>

#include "compiler/ir/builder.h"
#include "compiler/ir/gemm.h"
#include "compiler/schedule/blocking.h"
#include "runtime/program.h"
#include "support/error.h"

namespace synapse::render {
namespace {

using ir::Type;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

ir::TensorView view(std::vector<int>& values, ir::Shape shape) {
  return {Type::I32, std::move(shape), reinterpret_cast<std::byte*>(values.data())};
}

/// y = x[at] + x[at], through a temporary, for any length N.
ir::Kernel gather(Type type = Type::I32) {
  ir::KernelBuilder kernel("gather", {"N"});
  kernel.argument("at", Type::I32, {"N"}).argument("x", type, {3}).result("y", type, {"N"});
  kernel.temporary("t", type, {"N"});
  auto& first = kernel.statement("G[i] : 0 <= i < N");
  first.write("t", {"i"}, first.read("x", {first.read("at", {"i"})}));
  auto& second = kernel.statement("D[i] : 0 <= i < N");
  second.write("y", {"i"}, second.read("t", {"i"}) + second.read("t", {"i"}));
  return kernel.build();
}

Rendered as(Language language, const ir::Kernel& kernel) {
  return render(kernel, poly::Schedule(kernel), language);
}

TEST(Render, BlockedCodeIsRightForEveryBlockSize) {
  constexpr int kM = 7, kN = 11, kK = 5;
  const ir::Kernel kernel = ir::make_gemm(kM, kN, kK, Type::I32);
  poly::Schedule schedule(kernel);
  poly::tile_blocks(kernel, schedule, {.block = "block", .registers = 2});
  EXPECT_THAT(size_names(kernel, schedule), ElementsAre("block"));
  const runtime::Program program(kernel, schedule, runtime::Device::Cpu);

  std::vector<int> a(kM * kK), b(kK * kN), wanted(kM * kN);
  std::iota(a.begin(), a.end(), -9);
  std::iota(b.begin(), b.end(), -20);
  for (int at = 0; at < kM * kN; ++at) {
    for (int k = 0; k < kK; ++k) wanted[at] += a[at / kN * kK + k] * b[k * kN + at % kN];
  }
  for (const int block : {1, 2, 3, 64}) {
    std::vector<int> c(wanted.size(), 99);
    program.run(std::array{view(a, {kM, kK}), view(b, {kK, kN}), view(c, {kM, kN})},
                {{"block", block}});
    EXPECT_EQ(c, wanted) << "block " << block;
  }
}

TEST(Render, IntegersWrapAndAStrayIndexReadsZero) {
  const ir::Kernel kernel = gather();
  std::vector<int> at{2, -1, 3, 0}, x{5, 6, INT_MAX}, y(4, 99);
  runtime::Program(kernel, poly::Schedule(kernel), runtime::Device::Cpu)
      .run(std::array{view(at, {4}), view(x, {3}), view(y, {4})}, {{"N", 4}});
  EXPECT_THAT(y, ElementsAre(-2, 0, 0, 10));
}

TEST(Render, OnAGpuEachNestIsAFunctionOfItsOwnBuffers) {
  EXPECT_EQ(as(Language::C, gather()).functions.size(), 1);
  for (const Language language : {Language::Cuda, Language::Metal}) {
    const Rendered rendered = as(language, gather());
    ASSERT_EQ(rendered.functions.size(), 2);
    EXPECT_THAT(rendered.functions[0].buffers, ElementsAre(0, 1, 3));
    EXPECT_THAT(rendered.functions[1].buffers, ElementsAre(2, 3));
    EXPECT_THAT(rendered.source, HasSubstr(rendered.functions[1].name + "("));
    EXPECT_THAT(rendered.sizes, ElementsAre("N"));
  }
}

TEST(Render, OnlyABlockedNestNeedsABarrier) {
  const ir::Kernel kernel = ir::make_gemm(9, 9, 9, Type::F32);
  EXPECT_THAT(as(Language::Cuda, kernel).source, Not(HasSubstr("__syncthreads();")));
  EXPECT_THAT(render(kernel, default_schedule(kernel), Language::Cuda).source,
              HasSubstr("__syncthreads();"));
}

TEST(Render, MetalRefusesDoubles) {
  EXPECT_THAT([] { as(Language::Metal, gather(Type::F64)); },
              testing::ThrowsMessage<UserError>(HasSubstr("f64")));
}

}  // namespace
}  // namespace synapse::render
