#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <cmath>
#include <functional>

#include "compiler/tilearray/arithmetic.h"
#include "compiler/tilearray/builder.h"
#include "compiler/tilearray/interpreter.h"
#include "support/error.h"

namespace synapse::tilearray {
namespace {

using arch::Opcode;
using ir::Type;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Values = std::vector<std::int32_t>;

/// A program over loops i < 2 and j < 3, from x[2, 3] to y[2, 3].
class Grid : public testing::Test {
 protected:
  Grid() {
    builder.loop("i", 2);
    builder.loop("j", 3);
    builder.set_period(1);
    builder.tensor("x", Type::I32, {2, 3});
    builder.tensor("y", Type::I32, {2, 3});
  }

  Values run(Values input = {1, 2, 3, 4, 5, 6}) const {
    Values output(6, -1);
    const ir::TensorView views[] = {
        {Type::I32, {2, 3}, reinterpret_cast<std::byte*>(input.data())},
        {Type::I32, {2, 3}, reinterpret_cast<std::byte*>(output.data())}};
    interpret(builder.build(), views);
    return output;
  }

  void expect_refused(const std::string& reason,
                      const std::function<void(Builder&)>& record) const {
    Builder broken = builder;
    record(broken);
    EXPECT_THAT([&] { broken.build(); }, ThrowsMessage<UserError>(HasSubstr(reason)));
  }

  Builder builder{"grid"};
  const Affine i = loop_index(0);
  const Affine j = loop_index(1);
  const Stream x{0, {i, j}};
  const Stream y{1, {i, j}};
};

TEST_F(Grid, ReluIsSigned) {
  builder.store(builder.compute(Opcode::Max, {builder.load(x), immediate(0)}), y);
  EXPECT_THAT(run({-1, 0, 1, INT_MIN, INT_MAX, -7}), ElementsAre(0, 0, 1, 0, INT_MAX, 0));
}

TEST_F(Grid, MacForwardsItsInput) {
  const MacResult first = builder.mac(builder.load(x), element(0, 1));
  builder.store(builder.mac(first.forwarded, immediate(10), first.accumulated).accumulated, y);
  EXPECT_THAT(run(), ElementsAre(12, 24, 36, 48, 60, 72));
}

TEST_F(Grid, AReductionRestartsWithItsLoop) {
  builder.store(builder.accumulate(Opcode::Add, {builder.load(x)}, immediate(100), 1), y);
  EXPECT_THAT(run(), ElementsAre(101, 103, 106, 104, 109, 115));
}

TEST_F(Grid, ALoadOutsideItsTensorIsZeroAndFalse) {
  const NodeId store = builder.store(builder.load({0, {i, loop_index(1, 1, 1)}}), y);
  EXPECT_THAT(run(), ElementsAre(2, 3, 0, 5, 6, 0));
  builder.node(store).predicated = true;
  EXPECT_THAT(run(), ElementsAre(2, 3, -1, 5, 6, -1));
}

TEST_F(Grid, ASumOverwritesFirstAndAnAddDoesNot) {
  const Operand value = builder.load(x);
  builder.store(value, {1, {i, {0}}}, {}, Node::Update::Sum);
  builder.store(value, {1, {i, {1}}}, {}, Node::Update::Add);
  EXPECT_THAT(run(), ElementsAre(6, 5, -1, 15, 14, -1));
}

TEST_F(Grid, AHoldLooksAheadInItsPeriod) {
  builder.store(builder.compute(Opcode::Mov, {builder.hold(builder.load(x), 1)}), y);
  EXPECT_THAT(run(), ElementsAre(2, 2, 2, 5, 5, 5));
}

TEST_F(Grid, ADrainShowsThePeriodsLastValue) {
  builder.store(builder.drain(builder.load(x), builder.count(j), 2), y);
  EXPECT_THAT(run(), ElementsAre(3, 1, 2, 6, 1, 2));
}

TEST_F(Grid, ALastWindowCountsFromTheEnd) {
  builder.store(builder.load(x), {1, {i, {.position = 1}}, {}, Stream::Window::Last, 2});
  EXPECT_THAT(run(), ElementsAre(3, 2, -1, 6, 5, -1));
}

TEST_F(Grid, AStrayIndexMattersOnlyIfItIsStored) {
  const Operand index = builder.load(x);
  const Operand gathered = builder.load({0, {{}, {}}}, {.origin = "gather.py:3"}, index);
  const Operand inside = builder.compute(Opcode::Lt, {index, immediate(6)});
  builder.store(builder.compute(Opcode::Select, {gathered, immediate(9), inside}), y);
  EXPECT_THAT(run(), ElementsAre(2, 3, 4, 5, 6, 9));
  builder.store(gathered, y);
  EXPECT_THAT([&] { run(); }, ThrowsMessage<UserError>(HasSubstr("load of x at gather.py:3")));
}

TEST_F(Grid, TheInterpreterChecksItsTensors) {
  builder.store(builder.load(x), {builder.tensor("z", Type::I32, {}), {}});
  EXPECT_THAT([&] { run(); }, ThrowsMessage<UserError>(HasSubstr("takes 3 tensors, not 2")));
}

TEST_F(Grid, AnErrorNamesTheLineAndTheTile) {
  builder.compute(Opcode::Add, {builder.load(x)}, {arch::Coord{1, 2}, "mine.py:9"});
  EXPECT_THAT([&] { builder.build(); },
              ThrowsMessage<UserError>(AllOf(HasSubstr("add on tile (1, 2) at mine.py:9"),
                                             HasSubstr("takes 2 operands, not 1"))));
}

TEST_F(Grid, ChecksRefuseEachKindOfMistake) {
  expect_refused("has no operation", [](Builder&) {});
  expect_refused("no tensor 2", [](Builder& b) { b.load({2, {}}); });
  expect_refused("needs 2 subscripts", [&](Builder& b) { b.load({0, {i}}); });
  expect_refused("a loop that the program lacks", [&](Builder& b) { b.count(loop_index(2)); });
  expect_refused("element 6 is outside x",
                 [](Builder& b) { b.constant(element(0, 6), Type::I32); });
  expect_refused("no value of this program", [](Builder& b) { b.forward(value_of(NodeId{5})); });
  expect_refused("needs a distance", [](Builder& b) { b.forward(value_of(NodeId{0})); });
  expect_refused("from 0 to 4096", [](Builder& b) { b.forward(value_of(NodeId{0}, INT_MAX)); });
  expect_refused("a store, which has no value",
                 [&](Builder& b) { b.forward(value_of(b.store(immediate(1), y))); });
  expect_refused("nothing uses its value", [&](Builder& b) { b.hold(b.load(x), 0); });
  expect_refused("must share its tile", [&](Builder& b) {
    b.compute(Opcode::Mov, {b.hold(b.load(x), 0, {arch::Coord{0, 0}})}, {arch::Coord{1, 0}});
  });
  expect_refused("cannot use the period's loops",
                 [&](Builder& b) { b.load({0, {i, j}, {}, Stream::Window::First, 1}); });
  expect_refused("cannot follow", [&](Builder& b) {
    const Operand value = b.load(x);
    b.order(b.store(value, y), value.node, 0);
  });
  expect_refused("only the loops outside it", [&](Builder& b) {
    b.loop("k", loop_index(2));
    b.load(x);
  });
}

std::int32_t integer(Opcode opcode, std::int32_t a, std::int32_t b) {
  return apply(opcode, {static_cast<std::uint32_t>(a)}, {static_cast<std::uint32_t>(b)}).bits;
}

std::uint32_t real(Opcode opcode, float a, float b = 0) {
  return apply(opcode, {std::bit_cast<std::uint32_t>(a)}, {std::bit_cast<std::uint32_t>(b)}).bits;
}

TEST(Arithmetic, FollowsTheHardwareAtTheEdges) {
  EXPECT_EQ(integer(Opcode::Div, 7, 0), -1);
  EXPECT_EQ(integer(Opcode::Rem, -7, 0), -7);
  EXPECT_EQ(integer(Opcode::Div, INT_MIN, -1), INT_MIN);
  EXPECT_EQ(integer(Opcode::Rem, INT_MIN, -1), 0);
  EXPECT_EQ(integer(Opcode::Ashr, -8, 33), -4);
  EXPECT_EQ(integer(Opcode::Umin, -1, 1), 1);
  EXPECT_EQ(real(Opcode::Fsub, INFINITY, INFINITY), 0x7fc00000);
  EXPECT_EQ(real(Opcode::Fmin, 0.0F, -0.0F), 0x80000000);
  EXPECT_EQ(real(Opcode::Fmax, -0.0F, 0.0F), 0);
  EXPECT_EQ(real(Opcode::Fmax, NAN, 1), 0x7fc00000);
  EXPECT_EQ(real(Opcode::Fmaxnum, NAN, 1), 0x3f800000);
  EXPECT_EQ(real(Opcode::FloatToInt, 1e20F), INT_MAX);
  EXPECT_EQ(real(Opcode::FloatToUint, -3), 0);
  EXPECT_EQ(real(Opcode::FloatToInt, NAN), 0);
}

}  // namespace
}  // namespace synapse::tilearray
