#include "driver/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "compiler/ir/builder.h"
#include "driver/arguments.h"
#include "driver/container.h"
#include "driver/pipeline.h"

// Wrong programs, made by running one kernel's image under the name of another.
namespace synapse::driver {
namespace {

using ir::Type;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr int kMillion = 1'000'000;

Compiled impostor(ir::Kernel wanted, ir::Kernel given, compiler::Dataflow dataflow = {}) {
  Compiled compiled =
      compile(source_of(std::move(given)), arch::Architecture(), {.dataflow = dataflow});
  compiled.source = source_of(std::move(wanted));
  return compiled;
}

/// Sums the first `terms` of a million products.
ir::Kernel dot_product(int terms) {
  ir::KernelBuilder kernel("dot");
  kernel.argument("a", Type::F32, {kMillion}).argument("b", Type::F32, {kMillion});
  auto& s = kernel.result("c", Type::F32, {1}).statement(fmt::format("S[k] : 0 <= k < {}", terms));
  s.write("c", {"0"}, s.read("c", {"0"}) + s.read("a", {"k"}) * s.read("b", {"k"}));
  return kernel.build();
}

ir::Kernel iir_filter(int end) {
  ir::KernelBuilder kernel("iir");
  kernel.argument("x", Type::F32, {512}).argument("y", Type::F32, {512});
  auto& s = kernel.statement(fmt::format("S[i] : 2 <= i < {}", end));
  s.write("y", {"i"},
          s.constant(Type::F32, 1.8F) * s.read("y", {"i - 1"}) +
              s.constant(Type::F32, -0.9F) * s.read("y", {"i - 2"}) + s.read("x", {"i"}));
  return kernel.build();
}

/// c = a b over the first `terms`; d = c c; and apart from those, e = `scale` a.
ir::Kernel two_products(int terms, float scale = 3) {
  ir::KernelBuilder kernel("chain");
  kernel.argument("a", Type::F32, {16, 64}).argument("b", Type::F32, {64, 16});
  kernel.result("d", Type::F32, {16, 16}).result("e", Type::F32, {16});
  kernel.temporary("c", Type::F32, {16, 16});
  auto& s = kernel.statement(fmt::format("S[i, j, k] : 0 <= i, j < 16 and 0 <= k < {}", terms));
  s.write("c", {"i", "j"},
          s.read("c", {"i", "j"}) + s.read("a", {"i", "k"}) * s.read("b", {"k", "j"}));
  auto& t = kernel.statement("T[i, j, k] : 0 <= i, j, k < 16");
  t.write("d", {"i", "j"},
          t.read("d", {"i", "j"}) + t.read("c", {"i", "k"}) * t.read("c", {"k", "j"}));
  auto& u = kernel.statement("U[i] : 0 <= i < 16");
  u.write("e", {"i"}, u.constant(Type::F32, scale) * u.read("a", {"i", "0"}));
  return kernel.build();
}

/// Seeded tensors, in which the first two arguments have the values of `next`.
std::vector<Tensor> filled(const Source& source, const std::function<double()>& next) {
  std::vector<Tensor> tensors = make_tensors(source, 1);
  for (const ir::TensorView& view : views_of(std::span(tensors).first(2))) {
    std::generate_n(reinterpret_cast<float*>(view.data), ir::element_count(view.shape), next);
  }
  return tensors;
}

Report run_on(const Compiled& compiled, std::vector<Tensor> tensors) {
  return run(compiled, views_of(tensors));
}

TEST(Check, AHundredTermsOfAMillionAreMissed) {
  using compiler::Dataflow;
  std::mt19937 random(1);
  const std::function<double()> kinds[] = {
      [&] { return std::uniform_real_distribution(0.0, 1.0)(random); },
      [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); },
      [&] { return std::normal_distribution()(random); }, [] { return 0.3; }, [] { return 1.0; }};
  for (const Dataflow dataflow : {Dataflow::Auto, Dataflow::WeightStationary}) {
    const Compiled right = impostor(dot_product(kMillion), dot_product(kMillion), dataflow);
    const Compiled wrong = impostor(dot_product(kMillion), dot_product(kMillion - 100), dataflow);
    for (const auto& next : kinds) {
      const std::vector<Tensor> tensors = filled(right.source, next);
      const Report report = run_on(right, tensors);
      EXPECT_THAT(report.failures, IsEmpty());
      EXPECT_EQ(report.comparison == Comparison::Exact, dataflow == Dataflow::Auto);
      EXPECT_THAT(run_on(wrong, tensors).failures, Contains(HasSubstr("c[0] is")));
    }
  }
}

TEST(Check, AFilterThatStopsEarlyFails) {
  const Compiled compiled = impostor(iir_filter(512), iir_filter(50));
  std::vector<Tensor> inputs = make_tensors(compiled.source, 1);
  EXPECT_THAT(run_on(compiled, inputs).failures, ElementsAre(HasSubstr("462 of 512")));

  // Where nothing is known of the schedule, the bound must not grow along the recurrence.
  const std::vector<ir::TensorView> views = views_of(inputs);
  std::vector<Tensor> outputs = inputs;
  run(compile(compiled.source, compiled.arch), views_of(outputs));
  Expectation expectation(compiled.source, views, {});
  EXPECT_THAT(expectation.differences(views_of(outputs)), IsEmpty());
  set_element(outputs[1].view(), 511, element(outputs[1].view(), 511) + 0.01);
  EXPECT_THAT(expectation.differences(views_of(outputs)), ElementsAre(StartsWith("y[511]")));
}

TEST(Check, AnUnwrittenOutputFailsThoughItHeldTheRightValue) {
  const Compiled compiled = impostor(iir_filter(512), iir_filter(511));
  EXPECT_THAT(run_on(compiled, filled(compiled.source, [] { return 0.0; })).failures,
              ElementsAre(HasSubstr("y[511] is nan")));
}

TEST(Check, ATermIsMissedThroughAChainAndAmongOverflows) {
  const auto ws = compiler::Dataflow::WeightStationary;
  const Compiled right = impostor(two_products(64), two_products(64), ws);
  const Compiled wrong = impostor(two_products(64), two_products(63), ws);
  std::mt19937 random(1);
  for (const double scale : {1e-6, 1.0, 4e8}) {
    const std::vector<Tensor> tensors =
        filled(right.source, [&] { return scale * std::normal_distribution()(random); });
    EXPECT_THAT(run_on(right, tensors).failures, IsEmpty());
    EXPECT_THAT(run_on(wrong, tensors).failures, Contains(HasSubstr("d[")));
  }
}

TEST(Check, WhatDependsOnNoRegroupedSumIsExact) {
  const Compiled compiled = impostor(two_products(64), two_products(64, std::nextafter(3.0F, 4.0F)),
                                     compiler::Dataflow::WeightStationary);
  EXPECT_THAT(run_on(compiled, make_tensors(compiled.source, 1)).failures,
              ElementsAre(StartsWith("systemc: e[")));
}

TEST(Check, AFunctionThatIsSixteenUnitsOffFails) {
  const auto scaled = [](ir::OpKind function, double scale) {
    ir::KernelBuilder kernel("function");
    kernel.argument("x", Type::F32, {256}).result("y", Type::F32, {256});
    auto& s = kernel.statement("S[i] : 0 <= i < 256");
    s.write("y", {"i"}, s.apply(function, {s.read("x", {"i"})}) * s.constant(Type::F32, scale));
    return kernel.build();
  };
  using enum ir::OpKind;
  // A square root is exact, so one unit is too much.
  for (const auto& [function, units] : {std::pair(Exp, 16), {Log, 16}, {Tanh, 16}, {Sqrt, 1}}) {
    const Compiled right = impostor(scaled(function, 1), scaled(function, 1));
    const Compiled wrong = impostor(scaled(function, 1), scaled(function, 1 + units * 0x1p-23));
    EXPECT_THAT(run_on(right, make_tensors(right.source, 1)).failures, IsEmpty());
    EXPECT_THAT(run_on(wrong, make_tensors(wrong.source, 1)).failures, Contains(HasSubstr("y[")));
  }
}

TEST(Check, AStoredImageSaysWhatItRegroupsOrElseThatIsInferred) {
  const arch::Architecture arch;
  Compiled compiled = compile(import_source(read_source("gemm:9x9x99:f32"), arch), arch,
                              {.dataflow = compiler::Dataflow::WeightStationary});
  EXPECT_EQ(parse_container(to_container(compiled), "").executable.regrouped,
            std::set<std::string>{"C"});
  compiled.executable.regrouped.reset();
  const Compiled old = parse_container(to_container(compiled), "");
  EXPECT_FALSE(old.executable.regrouped);
  EXPECT_EQ(run_on(old, make_tensors(old.source, 1)).check, Verdict::Pass);

  Compiled filter = impostor(iir_filter(512), iir_filter(512));
  filter.executable.regrouped.reset();
  EXPECT_EQ(run_on(filter, make_tensors(filter.source, 1)).comparison, Comparison::Exact);
}

}  // namespace
}  // namespace synapse::driver
