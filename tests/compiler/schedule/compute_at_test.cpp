#include "compiler/schedule/compute_at.h"

#include <gmock/gmock.h>

#include <array>

#include "compiler/ir/isl/context.h"
#include "compiler/ir/reference.h"
#include "compiler/schedule/slice.h"
#include "compiler/schedule/transform.h"
#include "kernels.h"

namespace synapse::poly {
namespace {

constexpr int kTemporary = 2;

TEST(Slice, NeighbouringTilesOverlap) {
  const isl::union_map tiles(context(), "{ C[i] -> [floor(i / 4)] : 0 <= i < 8 }");
  const Slice slice = producer_slice(blur(), kTemporary, tiles);
  EXPECT_TRUE(slice.producers.is_equal(
      isl::union_map(context(), "{ [t] -> P[i] : 0 <= t < 2 and 4t <= i <= 4t + 4 }")));
}

TEST(ComputeAt, MakesOneNestWithTheSameResult) {
  const ir::Kernel source = blur();
  Schedule schedule(source);
  schedule.replace(tile(schedule.tree(), "C", 0, {{{"3"}}}), "tile");
  const ir::Kernel fused = compute_at(source, schedule, kTemporary, 1);
  EXPECT_EQ(steps(to_tree(fused.order)).size(), 1);

  std::array x{1, 2, 3, 4, 5, 6, 7, 8, 9};
  std::array<int, 8> y{};
  ir::evaluate(fused,
               std::array{ir::TensorView{ir::Type::I32, {9}, reinterpret_cast<std::byte*>(&x)},
                          ir::TensorView{ir::Type::I32, {8}, reinterpret_cast<std::byte*>(&y)}});
  EXPECT_THAT(y, testing::ElementsAre(5, 13, 25, 41, 61, 85, 113, 145));
}

}  // namespace
}  // namespace synapse::poly
