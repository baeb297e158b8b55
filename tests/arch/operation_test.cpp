#include "arch/operation.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "arch/architecture.h"

namespace synapse::arch {
namespace {

TEST(OperationTable, KeepsTheCodesThatImagesStore) {
  std::istringstream stored(
      "nop mov add sub mul mac min max umin umax and or xor shl lshr ashr eq ne lt le ult ule "
      "select grant phi div rem udiv urem fadd fsub fmul fmac fdiv fmin fmax fminnum fmaxnum feq "
      "fne flt fle funordered int_to_float uint_to_float float_to_int float_to_uint");
  int code = 0;
  for (std::string name; stored >> name; ++code) {
    EXPECT_EQ(operation(static_cast<Opcode>(code)).name, name);
  }
  EXPECT_EQ(code, 47);
  EXPECT_EQ(operation(static_cast<Opcode>(kOpcodeCount)).opcode, Opcode::Nop);
}

TEST(OperationTable, EveryRowIsWhole) {
  for (const Operation& row : operations()) {
    SCOPED_TRACE(row.name);
    EXPECT_EQ(&operation(row.opcode), &row);
    EXPECT_EQ(find_operation(row.name), &row) << "another row has its name";
    EXPECT_FALSE(row.meaning.empty());
    if (row.opcode == Opcode::Nop) continue;
    EXPECT_TRUE(row.operands >= 1 && row.operands <= 3);
    EXPECT_LT(row.neura.first_operand, row.operands);
    EXPECT_EQ(row.gives == ValueType::Any, std::ranges::count(row.takes, ValueType::Any) > 0);
    EXPECT_EQ(row.energy.empty(), row.units == UnitSet{}) << "a unit's work costs energy";
  }
  EXPECT_EQ(find_operation("sqrt "), nullptr);
}

TEST(OperationTable, NoTwoRowsStandForOneOperationOfAKernelOrOfNeura) {
  std::set<std::pair<std::string_view, ValueType>> kernel;
  std::set<std::pair<std::string_view, ValueType>> neura;
  for (const Operation& row : operations()) {
    SCOPED_TRACE(row.name);
    EXPECT_TRUE(row.kernel.name.empty() || kernel.emplace(row.kernel.name, row.takes[0]).second);
    EXPECT_TRUE(row.neura.ir.empty() || neura.emplace(row.neura.ir, row.gives).second);
  }
}

TEST(OperationTable, WhatADescriptionDoesNotNameFollowsItsUnits) {
  using enum Opcode;
  const Architecture arch({.latencies = {{Mul, 3}, {Fmul, 4}, {Fadd, 2}, {Div, 7}, {Udiv, 5}}});
  const std::pair<Opcode, int> expected[] = {{Add, 1}, {Mac, 3},  {Fsub, 2}, {Fmac, 5},
                                             {Rem, 7}, {Udiv, 5}, {Fdiv, 4}, {Fmin, 1}};
  for (const auto& [opcode, latency] : expected) {
    EXPECT_EQ(arch.latency(opcode), latency) << operation(opcode).name;
  }
  EXPECT_EQ(arch.divide_latency(), 4);
  EXPECT_TRUE(std::ranges::equal(arch.delayed_latencies(), std::array{2, 3, 5, 7}));
  EXPECT_EQ(Architecture({.latencies = {{Fmul, 4}, {Fmac, 2}}}).latency(Fmac), 2);
}

TEST(OperationTable, ByDefaultOnlyTheDividerTakesMoreThanAStep) {
  const Architecture usual;
  const Architecture slow({.divide_latency = 9});
  for (const Operation& row : operations()) {
    SCOPED_TRACE(row.name);
    EXPECT_EQ(usual.latency(row.opcode), row.latency);
    EXPECT_EQ(row.latency, row.divides ? 4 : 1);
    EXPECT_EQ(slow.latency(row.opcode), row.divides ? 9 : 1);
  }
}

}  // namespace
}  // namespace synapse::arch
