#include <fmt/core.h>
#include <gtest/gtest.h>

#include "compiler/ir/builder.h"
#include "tests/mappings/harness.h"

namespace synapse::mappings {
namespace {

using arch::Architecture;
using ir::Type;

constexpr int kFilters = 6;

/// A 3x3 convolution of a `side` x `side` image, then a max pool of stride 2.
ir::Kernel conv_pool(int side, int window, ir::Buffer::Role between = ir::Buffer::Role::Temporary) {
  const int convolved = side - 2;
  const int pooled = (convolved - window) / 2 + 1;
  ir::KernelBuilder kernel("conv_pool");
  kernel.argument("X", Type::I32, {2, 4, side, side}).argument("W", Type::I32, {kFilters, 4, 3, 3});
  kernel.argument("Y", Type::I32, {2, kFilters, pooled, pooled});
  kernel.buffer("T", Type::I32, {2, kFilters, convolved, convolved}, between);
  const auto image = [](int size) {
    return fmt::format("0 <= n < 2 and 0 <= f < {} and 0 <= y, x < {}", kFilters, size);
  };
  const ir::Subscripts at = {"n", "f", "y", "x"};

  auto& zero = kernel.statement("Zero[n, f, y, x] : " + image(convolved));
  zero.write("T", at, zero.constant(Type::I32, 0));
  auto& conv = kernel.statement("Conv[n, f, y, x, c, r, q] : 0 <= c < 4 and 0 <= r, q < 3 and " +
                                image(convolved));
  conv.write("T", at,
             conv.read("T", at) + conv.read("X", {"n", "c", "y + r", "x + q"}) *
                                      conv.read("W", {"f", "c", "r", "q"}));
  auto& start = kernel.statement("Start[n, f, y, x] : " + image(pooled));
  start.write("Y", at, start.constant(Type::I32, -2147483648.0));
  auto& pool = kernel.statement(
      fmt::format("Pool[n, f, y, x, r, q] : 0 <= r, q < {} and {}", window, image(pooled)));
  pool.write("Y", at,
             pool.apply(ir::OpKind::Max,
                        {pool.read("Y", at), pool.read("T", {"n", "f", "2y + r", "2x + q"})}));
  return kernel.build();
}

std::uint64_t output_bytes(const Outcome& outcome) {
  return 4 * ir::element_count(outcome.executable.allocations[2].shape);
}

TEST(Fusion, WritesOnlyTheOutputThoughTheIntermediateDoesNotFit) {
  for (int window : {2, 3}) {
    const Outcome outcome =
        run(conv_pool(25, window), Architecture({.scratchpad_kib = 12}), {.fuses_always = true});
    EXPECT_EQ(outcome.mismatch, "");
    EXPECT_EQ(outcome.counters.write_bytes, output_bytes(outcome));
  }
}

TEST(Fusion, CanBeTurnedOff) {
  const Outcome outcome = run(conv_pool(12, 2), Architecture(), {.fuse = false});
  EXPECT_EQ(outcome.mismatch, "");
  EXPECT_GT(outcome.counters.write_bytes, 4 * output_bytes(outcome));
}

TEST(Fusion, KeepsAnIntermediateThatTheCallerSees) {
  EXPECT_EQ(
      run(conv_pool(12, 3, ir::Buffer::Role::Argument), Architecture(), {.fuses_always = true})
          .mismatch,
      "");
}

}  // namespace
}  // namespace synapse::mappings
