#include <fmt/core.h>
#include <gtest/gtest.h>

#include "compiler/ir/query.h"
#include "compiler/tilearray/arithmetic.h"
#include "driver/energy.h"
#include "driver/regress/stimulus.h"
#include "sim/systemc/model.h"
#include "sim/verilator/engine.h"
#include "tests/rtl/every_unit.h"

// Whatever a row of the table of operations promises of the layers above it.
namespace synapse::regress {
namespace {

constexpr int kOperandsOfARow = 4096;

std::uint32_t reference(arch::Opcode opcode, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  return tilearray::apply(opcode, {a, true}, {b, true}, {c, true}).bits;
}

TEST(EveryOperation, MeansTheSameInTheReferenceTheModelAndTheRtl) {
  const arch::Architecture arch = with_every_unit();
  const std::pair<const char*, std::unique_ptr<sim::Engine>> engines[] = {
      {"the model", sim::make_systemc_engine(arch)}, {"the RTL", sim::make_rtl_engine(arch)}};
  Random random(2);
  for (const arch::Operation& row : arch::operations().subspan(1)) {
    const auto [a, b] = random_operands(kOperandsOfARow, random);
    for (const auto& [name, engine] : engines) {
      auto [image, memory] = operation_image(arch, arch.tiles()[0], row.opcode, a, b);
      ASSERT_EQ(engine->run(image, memory, {}).failure, std::nullopt);
      for (int at = 0; at < kOperandsOfARow; ++at) {
        const std::uint32_t c = at == 0 ? 0 : a[at - 1];
        ASSERT_EQ(memory[at], reference(row.opcode, a[at], b[at], c))
            << fmt::format("{} {:#x} {:#x} {:#x} in {}", row.name, a[at], b[at], c, name);
      }
    }
  }
}

TEST(EveryOperation, CommutesIfItsRowSaysSo) {
  Random random(3);
  const auto [a, b] = random_operands(kOperandsOfARow, random);
  for (const arch::Operation& row : arch::operations()) {
    for (int at = 0; row.commutes && at < kOperandsOfARow; ++at) {
      const std::uint32_t c = random.word();
      ASSERT_EQ(reference(row.opcode, a[at], b[at], c), reference(row.opcode, b[at], a[at], c))
          << row.name;
    }
  }
}

TEST(EveryOperation, NamesEventsThatHaveAPrice) {
  const driver::EnergyTable prices = driver::load_energy_table(std::nullopt);
  for (const arch::Operation& row : arch::operations()) {
    for (std::string_view event : row.energy) {
      EXPECT_TRUE(prices.contains(event)) << row.name << " names " << event;
    }
  }
}

TEST(EveryOperation, NamesAnOperationOfKernelsWithAsManyOperands) {
  for (const arch::Operation& row : arch::operations()) {
    if (row.kernel.name.empty()) continue;
    int operands = -1;
    for (int number = 0; number < ir::kOpKindCount; ++number) {
      const auto kind = static_cast<ir::OpKind>(number);
      if (ir::name(kind) == row.kernel.name) operands = ir::operand_count(kind);
    }
    EXPECT_EQ(operands, row.operands) << row.name << " names " << row.kernel.name;
  }
}

}  // namespace
}  // namespace synapse::regress
