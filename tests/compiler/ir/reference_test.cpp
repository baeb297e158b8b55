#include "compiler/ir/reference.h"

#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <cmath>
#include <numeric>
#include <random>

#include "compiler/ir/builder.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

using enum OpKind;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <typename T>
constexpr Type kType = std::is_same_v<T, float> ? Type::F32
                       : sizeof(T) == 1         ? Type::I8
                                                : Type::I32;

template <typename T>
TensorView view(std::vector<T>& values, Shape shape = {}) {
  if (shape.empty()) shape = {std::ssize(values)};
  return {kType<T>, shape, reinterpret_cast<std::byte*>(values.data())};
}

template <typename R, typename T>
std::vector<R> elementwise(OpKind kind, std::vector<T> a, std::vector<T> b = {}) {
  KernelBuilder kernel("k", {"N"});
  kernel.argument("a", kType<T>, {"N"}).argument("b", kType<T>, {"N"}).result("c", kType<R>, {"N"});
  auto& s = kernel.statement("S[i] : 0 <= i < N");
  s.write("c", {"i"},
          b.empty() ? s.cast(s.read("a", {"i"}), kType<R>, kind)
                    : s.apply(kind, {s.read("a", {"i"}), s.read("b", {"i"})}));
  b.resize(a.size());
  std::vector<R> c(a.size());
  evaluate(bind(kernel.build(), {{"N", a.size()}}), std::array{view(a), view(b), view(c)});
  return c;
}

Kernel matmul(Type type, int m, int n, int k) {
  KernelBuilder kernel("matmul", {"M", "N", "K"});
  kernel.argument("A", type, {"M", "K"})
      .argument("B", type, {"K", "N"})
      .result("C", type, {"M", "N"});
  auto& s = kernel.statement("S[i, j, k] : 0 <= i < M and 0 <= j < N and 0 <= k < K");
  s.write("C", {"i", "j"},
          s.read("C", {"i", "j"}) + s.read("A", {"i", "k"}) * s.read("B", {"k", "j"}));
  return bind(kernel.build(), {{"M", m}, {"N", n}, {"K", k}});
}

std::vector<float> random_floats(int count, int seed) {
  std::mt19937 engine(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(engine);
  return values;
}

TEST(Reference, IntegerEdgesAreTheHardwares) {
  const auto run = elementwise<int, int>;
  EXPECT_THAT(run(Div, {7, INT_MIN, -7}, {0, -1, 2}), ElementsAre(-1, INT_MIN, -3));
  EXPECT_THAT(run(Rem, {7, INT_MIN, -7}, {0, -1, 2}), ElementsAre(7, 0, -1));
  EXPECT_THAT(run(Shl, {1, 1}, {33, -1}), ElementsAre(2, INT_MIN));
  EXPECT_THAT(run(Max, {-1, 0, 1, INT_MIN}, {0, 0, 0, 0}), ElementsAre(0, 0, 1, 0));
  const auto narrow = elementwise<std::int8_t, std::int8_t>;
  EXPECT_THAT(narrow(Add, {127}, {1}), ElementsAre(-128));
  EXPECT_THAT(narrow(Lshr, {-2}, {1}), ElementsAre(127));
  EXPECT_THAT(narrow(Udiv, {-2, 5}, {2, 0}), ElementsAre(127, -1));
}

TEST(Reference, FloatEdgesAreTheHardwares) {
  const auto bits = [](OpKind kind, float a, float b) {
    return std::bit_cast<unsigned>(elementwise<float, float>(kind, {a}, {b})[0]);
  };
  EXPECT_EQ(bits(Div, 0, 0), 0x7fc00000);
  EXPECT_EQ(bits(Max, 1, -NAN), 0x7fc00000);
  EXPECT_EQ(bits(MaxNum, 1, NAN), 0x3f800000);
  EXPECT_EQ(bits(Min, 0.0F, -0.0F), 0x80000000);
  const auto cast = elementwise<int, float>;
  EXPECT_THAT(cast(Cast, {NAN, 1e20F, -1e20F, -1.9F}, {}), ElementsAre(0, INT_MAX, INT_MIN, -1));
  EXPECT_THAT(cast(UnsignedCast, {-5, 1e20F}, {}), ElementsAre(0, -1));
}

TEST(Reference, SumsInTheSourcesOrder) {
  constexpr int kDepth = 1100;
  auto a = random_floats(2 * kDepth, 1);
  auto b = random_floats(kDepth * 3, 2);
  std::vector<float> c(6);
  std::vector<float> expected(6);
  for (int at = 0; at < 6; ++at) {
    for (int k = 0; k < kDepth; ++k) expected[at] += a[at / 3 * kDepth + k] * b[k * 3 + at % 3];
  }
  evaluate(matmul(Type::F32, 2, 3, kDepth),
           std::array{view(a, {2, kDepth}), view(b, {kDepth, 3}), view(c, {2, 3})});
  EXPECT_EQ(c, expected);
}

TEST(Reference, AShortInnerLoopKeepsEachSumsOrder) {
  const std::vector<float> x = random_floats(100, 1);
  std::vector<float> taps = random_floats(5, 2);
  // In the first, each i has an element of its own. In the second, they overlap.
  for (const bool scatters : {false, true}) {
    KernelBuilder kernel("fir");
    kernel.argument("x", Type::F32, {100}).argument("w", Type::F32, {5});
    auto& s =
        kernel.result("y", Type::F32, {100}).statement("S[i, k] : 0 <= i < 96 and 0 <= k < 5");
    const std::string to = scatters ? "i + k" : "i";
    s.write("y", {to},
            s.read("y", {to}) + s.read("x", {scatters ? "i" : "i + k"}) * s.read("w", {"k"}));
    std::vector<float> expected(100);
    for (int i = 0; i < 96; ++i) {
      for (int k = 0; k < 5; ++k)
        expected[scatters ? i + k : i] += x[scatters ? i : i + k] * taps[k];
    }
    std::vector<float> input = x;
    std::vector<float> y(100);
    evaluate(kernel.build(), std::array{view(input), view(taps), view(y)});
    EXPECT_EQ(y, expected);
  }
}

TEST(Reference, AnInstanceSeesEarlierWritesAndPadding) {
  KernelBuilder kernel("scan");
  auto& s = kernel.argument("a", Type::I32, {4}).statement("S[i] : 0 <= i < 4");
  s.write("a", {"i"}, s.read("a", {"i"}) + s.read("a", {"i - 1"}));
  auto& t = kernel.statement("T[]");
  t.write("a", {"0"}, t.constant(Type::I32, 9));
  std::vector a{1, 2, 3, 4};
  evaluate(kernel.build(), std::array{view(a)}, {.statements = {{"S"}}});
  EXPECT_THAT(a, ElementsAre(1, 3, 6, 10));
}

TEST(Reference, AStrayAccessIsAnErrorUnlessItIsGuarded) {
  const auto histogram = [](bool guarded) {
    KernelBuilder kernel("histogram");
    kernel.argument("x", Type::I32, {4}).result("h", Type::I32, {2});
    auto& s = kernel.statement("S[i] : 0 <= i < 4");
    const Value bin = s.read("x", {"i"});
    s.write("h", {bin}, s.read("h", {bin}) + s.constant(Type::I32, 1),
            bin < s.constant(Type::I32, guarded ? 2 : 9));
    std::vector x{1, 5, 1, 0};
    std::vector h{0, 0};
    evaluate(kernel.build(), std::array{view(x), view(h)});
    return h;
  };
  EXPECT_THAT(histogram(true), ElementsAre(1, 2));
  EXPECT_THAT([&] { histogram(false); },
              ThrowsMessage<UserError>(HasSubstr("is 5, but must lie in 0..1")));
}

TEST(Reference, BoundsAdmitAnotherOrderButNoDroppedTerm) {
  constexpr int kDepth = 4096;
  for (auto a : {random_floats(kDepth, 3), std::vector(kDepth, 0.1F)}) {
    std::vector<float> b(kDepth, 1);
    std::vector<float> c(1);
    const double bound = evaluate_with_bounds(
        matmul(Type::F32, 1, 1, kDepth),
        std::array{view(a, {1, kDepth}), view(b, {kDepth, 1}), view(c, {1, 1})})[2][0];
    float other = 0;
    for (int block = kDepth - 16; block >= 0; block -= 16) {
      other += std::accumulate(&a[block], &a[block] + 16, 0.0F);
    }
    EXPECT_NE(other, c[0]);
    EXPECT_NEAR(other, c[0], bound);
    EXPECT_LT(bound, 0.11);
  }
}

TEST(Reference, AnIntegerHasABoundOnlyNearAStepOfItsFloat) {
  KernelBuilder kernel("quantise");
  kernel.argument("x", Type::F32, {2}).result("q", Type::I32, {2}).result("y", Type::F32, {2});
  auto& s = kernel.statement("S[i] : 0 <= i < 2");
  const Value doubled = s.read("x", {"i"}) + s.read("x", {"i"});
  s.write("q", {"i"},
          s.cast(doubled, Type::I32) * s.constant(Type::I32, 3) + s.constant(Type::I32, 7));
  auto& t = kernel.statement("T[i] : 0 <= i < 2");
  t.write("y", {"i"}, t.cast(t.read("q", {"i"}), Type::F32));
  std::vector x{2.0F, 2.25F};
  std::vector<int> q(2);
  std::vector<float> y(2);
  const ErrorBounds bounds =
      evaluate_with_bounds(kernel.build(), std::array{view(x), view(q), view(y)});
  EXPECT_THAT(bounds[1], ElementsAre(3, 0));
  EXPECT_THAT(bounds[2], ElementsAre(testing::DoubleNear(3, 1e-3), 0));
}

TEST(Reference, ThePollStopsIt) {
  std::vector<int> a(256 * 256);
  std::vector<int> c(a.size());
  const std::array views{view(a, {256, 256}), view(a, {256, 256}), view(c, {256, 256})};
  EXPECT_THROW(evaluate(matmul(Type::I32, 256, 256, 256), views,
                        {.poll = [] { throw std::range_error("stop"); }}),
               std::range_error);
}

}  // namespace
}  // namespace synapse::ir
