#include <gmock/gmock.h>

#include <numeric>

#include "compiler/frontend/tensor/operations.h"
#include "compiler/frontend/tensor/scheduled_kernel.h"
#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "support/error.h"

namespace synapse::tensor {
namespace {

using ir::OpKind;
using ir::Type;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Tensor integers(const std::string& name, const std::vector<std::string>& shape) {
  return input(name, shape, Type::I32);
}

ir::Shape fixed_shape(const Tensor& tensor) {
  ir::Shape shape;
  for (const Size& size : tensor->shape) shape.push_back(std::stol(to_string(size)));
  return shape;
}

/// The elements of `y`, where those of its one input `x` count from `first`.
std::vector<int> values(const Tensor& x, const Tensor& y, int first = 0) {
  std::vector<int> in(ir::element_count(fixed_shape(x))), out(ir::element_count(fixed_shape(y)));
  std::iota(in.begin(), in.end(), first);
  const auto view = [](const Tensor& tensor, std::vector<int>& data) {
    return ir::TensorView{Type::I32, fixed_shape(tensor),
                          reinterpret_cast<std::byte*>(data.data())};
  };
  ir::evaluate(lower("k", {x}, {y}).kernel, std::array{view(x, in), view(y, out)});
  return out;
}

TEST(Tensor, ShapesBroadcastAndASymbolicSizeMatchesOnlyItself) {
  const Tensor column = integers("a", {"M", "1"});
  EXPECT_EQ(describe(elementwise(OpKind::Add, {column, integers("b", {"4"})})), "i32[M, 4]");
  EXPECT_THROW(elementwise(OpKind::Add, {column, integers("b", {"N", "4"})}), UserError);
  EXPECT_THAT([&] { matmul(column, integers("b", {"2", "3"})); },
              ThrowsMessage<UserError>(HasSubstr("i32[2, 3]")));
}

TEST(Tensor, ViewsFollowNumPy) {
  const Tensor x = integers("x", {"2", "3"});
  EXPECT_THAT(values(x, reshape(permute(x, {1, 0}), {std::nullopt})),
              ElementsAre(0, 3, 1, 4, 2, 5));
  EXPECT_THAT(values(x, slice(x, -1, std::nullopt, std::nullopt, -2)), ElementsAre(2, 0, 5, 3));
  EXPECT_THAT(values(x, pad(take(x, 0, -1), {{1, 2}}, scalar(std::int64_t{9}, Type::I32))),
              ElementsAre(9, 3, 4, 5, 9, 9));
}

TEST(Tensor, DivisionRoundsDownAsInPython) {
  const Tensor x = integers("x", {"5"});
  const Tensor divisor = scalar(std::int64_t{-2}, Type::I32);
  EXPECT_THAT(values(x, floor_divide(x, divisor), -2), ElementsAre(1, 0, 0, -1, -1));
  EXPECT_THAT(values(x, modulo(x, divisor), -2), ElementsAre(0, -1, 0, -1, 0));
}

TEST(Tensor, Reductions) {
  const Tensor x = integers("x", {"2", "3"});
  EXPECT_THAT(values(x, matmul(x, permute(x, {1, 0}))), ElementsAre(5, 14, 14, 50));
  EXPECT_THAT(values(x, reduce(OpKind::Max, x, {0}, false), -9), ElementsAre(-6, -5, -4));
}

TEST(Tensor, APoolsPaddingNeverWins) {
  const Tensor x = integers("x", {"1", "1", "3", "3"});
  EXPECT_THAT(values(x, max_pool2d(x, {2, 2}, {.stride = {2, 2}, .padding = {1, 1}}), -9),
              ElementsAre(-9, -7, -3, -1));
}

TEST(Tensor, ElementwiseStepsAndViewsAreOneStatement) {
  const Tensor x = integers("x", {"N", "N"});
  const Tensor sum = elementwise(OpKind::Add, {x, permute(x, {1, 0})});
  const ir::Kernel kernel = lower("k", {x}, {elementwise(OpKind::Mul, {sum, sum})}).kernel;
  EXPECT_EQ(kernel.statements.size(), 1);
  EXPECT_EQ(kernel.buffers.size(), 2);
}

TEST(ScheduledKernel, SizesComeFromTheArgumentsAndMustAgree) {
  const Tensor a = integers("a", {"M", "K"});
  const Tensor b = integers("b", {"K", "2"});
  const ScheduledKernel kernel(lower("k", {a, b}, {take(matmul(a, b), 0, 2)}));
  EXPECT_EQ(kernel.infer_sizes({{3, 5}, {5, 2}}, {}), (ir::Bindings{{"M", 3}, {"K", 5}}));
  EXPECT_THROW(kernel.infer_sizes({{3, 5}, {4, 2}}, {}), UserError);
  EXPECT_THROW(kernel.infer_sizes({{2, 5}, {5, 2}}, {}), UserError);
}

}  // namespace
}  // namespace synapse::tensor
