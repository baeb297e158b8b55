#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "compiler/ir/access.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/isl/context.h"
#include "compiler/ir/query.h"
#include "compiler/ir/serialize.h"
#include "compiler/schedule/dependence.h"
#include "compiler/schedule/slice.h"
#include "support/error.h"

namespace synapse::ir {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

isl::set set(const char* text) { return isl::set(poly::context(), text); }
isl::union_map maps(const char* text) { return isl::union_map(poly::context(), text); }

auto refused(const char* reason) { return ThrowsMessage<UserError>(HasSubstr(reason)); }

/// A padded convolution of width 3, and then a pool of width 3 and stride 2.
Kernel conv_pool() {
  KernelBuilder kernel("conv_pool", {"N"});
  kernel.argument("x", Type::F32, {"N"}).argument("w", Type::F32, {3});
  kernel.result("y", Type::F32, {"floor((N - 1) / 2)"}).temporary("t", Type::F32, {"N"});
  auto& zero = kernel.statement("Z[i] : 0 <= i < N");
  zero.write("t", {"i"}, zero.constant(Type::F32, 0.1));
  auto& c = kernel.statement("C[i, r] : 0 <= i < N and 0 <= r < 3");
  c.write("t", {"i"}, c.read("t", {"i"}) + c.read("x", {"i + r - 1"}) * c.read("w", {"r"}));
  auto& p = kernel.statement("P[o, r] : 0 <= 2o < N - 2 and 0 <= r < 3");
  p.write("y", {"o"}, p.apply(OpKind::Max, {p.read("y", {"o"}), p.read("t", {"2o + r"})}));
  return kernel.build();
}

isl::schedule at_times(const Kernel& kernel, const char* times) {
  return isl::schedule::from_domain(instances(kernel))
      .root()
      .child(0)
      .insert_partial_schedule(maps(times).as_multi_union_pw_aff())
      .schedule();
}

TEST(Kernel, BindingLeavesNoParameter) {
  const Kernel kernel = bind(conv_pool(), {{"N", 10}});
  validate(kernel);
  EXPECT_EQ(static_shape(kernel.buffers[2]), Shape{4});
  EXPECT_THAT(kernel_to_json(kernel).dump(), testing::Not(HasSubstr("N")));
  EXPECT_THAT([] { static_shape(conv_pool().buffers[0]); }, refused("symbolic"));
  validate(bind(conv_pool(), {{"N", 1}}));
}

TEST(Kernel, PaddingIsNoMultiplyAdd) { EXPECT_EQ(count_macs(bind(conv_pool(), {{"N", 10}})), 28); }

TEST(Kernel, CountsLargeDomains) {
  EXPECT_EQ(count_points(set("{ [i, j, k] : 0 <= i, j, k < 4096 }")), 1ULL << 36);
  EXPECT_EQ(count_points(set("{ [i, j, k] : 0 <= k < j < i < 4096 }")), 4096ULL * 4095 * 4094 / 6);
  EXPECT_EQ(count_points(set("{ [i, j] : 0 <= i, j < 10 and (i mod 3 = 0 or j = i) }")), 46);
  EXPECT_EQ(count_points(set("{ S[] }")), 1);
  EXPECT_EQ(count_points(set("{ S[i] : false }")), 0);
}

TEST(Kernel, SurvivesJson) {
  const nlohmann::json stored = kernel_to_json(conv_pool());
  const Kernel kernel = kernel_from_json(stored);
  EXPECT_EQ(to_string(kernel), to_string(conv_pool()));
  EXPECT_THAT(to_string(kernel), HasSubstr("x[i + r - 1]"));
  EXPECT_TRUE(kernel.order.map().is_equal(conv_pool().order.map()));
  nlohmann::json damaged = stored;
  damaged["statements"][1]["value"] = 99;
  EXPECT_THAT([&] { kernel_from_json(damaged); }, refused("operation 99"));
  damaged["order"] = "{";
  EXPECT_THAT([&] { kernel_from_json(damaged); }, refused("damaged"));
}

TEST(Kernel, ValidationNamesTheFault) {
  const auto build = [](const char* subscript, Type type) {
    KernelBuilder kernel("k");
    auto& s = kernel.result("y", Type::I32, {4}).statement("S[i] : 0 <= i < 4");
    s.write("y", {subscript}, s.read("y", {"i"}) + s.constant(type, 1));
    return kernel.build();
  };
  EXPECT_THAT([&] { build("i + 1", Type::I32); }, refused("S[3] } writes outside y"));
  EXPECT_THAT([&] { build("i", Type::F32); }, refused("operation 2 (add)"));
  EXPECT_THAT([&] { build("i * i", Type::I32); }, refused("not affine"));
}

TEST(Access, AnIndirectWriteMayTouchAnyElement) {
  KernelBuilder builder("scatter");
  builder.argument("at", Type::I32, {4}).result("y", Type::I32, {2, 9});
  auto& s = builder.statement("S[i] : 0 <= i < 4");
  s.write("y", {"1", s.read("at", {"i"})}, s.index("i"));
  const Accesses all = accesses(builder.build());
  EXPECT_TRUE(all.may_writes.is_equal(maps("{ S[0:3] -> y[1, 0:8] }")));
  EXPECT_TRUE(all.must_writes.is_empty());
}

TEST(Dependence, FindsAllThreeKinds) {
  KernelBuilder builder("shift");
  auto& s = builder.argument("a", Type::I32, {9}).statement("S[t, i] : 0 <= t < 2 and 0 <= i < 8");
  s.write("a", {"i"}, s.read("a", {"i + 1"}));
  const auto found = poly::dependences(builder.build());
  using enum poly::Dependence::Kind;
  EXPECT_TRUE(pairs(found, Raw).is_equal(maps("{ S[0, i = 1:7] -> S[1, i - 1] }")));
  EXPECT_TRUE(pairs(found, War).is_equal(maps("{ S[t = 0:1, i = 0:6] -> S[t:1, i + 1] }")));
  EXPECT_TRUE(pairs(found, Waw).is_equal(maps("{ S[0, i = 0:7] -> S[1, i] }")));
}

TEST(Dependence, JudgesSchedules) {
  const Kernel kernel = conv_pool();
  const auto check = [&](const char* times) {
    return [&kernel, times] { poly::check_schedule(kernel, at_times(kernel, times)); };
  };
  EXPECT_NO_THROW(
      check("{ Z[i] -> [i, 0, 0]; C[i, r] -> [i, 1, r]; P[o, r] -> [2o + 2, 2, r] }")());
  EXPECT_THAT(check("{ Z[i] -> [i, 0, 0]; C[i, r] -> [i, 1, r]; P[o, r] -> [2o + 1, 2, r] }"),
              refused("RAW dependence on t: C[2, 0] must run before P[0, 2] (with N = 3)"));
  EXPECT_THAT(check("{ Z[i] -> [0, i, 0]; C[i, r] -> [1, i, 0]; P[o, r] -> [2, o, r] }"),
              refused("exactly once, at a time of its own, but C[0, 0] and C[0, 1]"));
  EXPECT_THAT([&] { poly::check_schedule(kernel, loop_nest(kernel.statements[0].domain)); },
              refused("leaves out C[0, 0]"));
}

TEST(Slice, CoversOverlappingWindows) {
  const Kernel kernel = bind(conv_pool(), {{"N", 9}});
  const poly::Slice slice = poly::producer_slice(kernel, 3, maps("{ P[o, r] -> [floor(o / 2)] }"));
  EXPECT_TRUE(slice.elements.is_equal(maps("{ [0] -> t[0:4]; [1] -> t[4:8] }")));
  EXPECT_TRUE(slice.producers.intersect_domain(set("{ [1] }"))
                  .is_equal(maps("{ [1] -> Z[4:8]; [1] -> C[4:8, 0:2] }")));
}

}  // namespace
}  // namespace synapse::ir
