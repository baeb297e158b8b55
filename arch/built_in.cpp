#include "arch/built_in.h"

#include "arch/pipeline.h"

namespace synapse::arch {
namespace {

UnitSet asic_units() {
  UnitSet units = reference_units();
  // Two more f32 adders in each tile would gain few kernels anything.
  units.erase(Unit::FaddFadd);
  for (Unit unit : {Unit::DotI8, Unit::DotBf16, Unit::Scale, Unit::Saturate}) units.insert(unit);
  return units;
}

/// Neura's array, with the registers that let it run at the pace of one multiply-add. Operations
/// share latencies where they can, as each latency is one more input of every crossbar.
Description asic_description() {
  using enum Opcode;
  return {.name = "asic",
          .units = asic_units(),
          .divide_latency = 13,
          .latencies = {{Mul, 4},
                        {Mac, 5},
                        {Fadd, 4},
                        {Fmul, 4},
                        {IntToFloat, 4},
                        {UintToFloat, 4},
                        {FloatToInt, 4},
                        {FloatToUint, 4},
                        {Scale, 5},
                        {SaturateI8, 4},
                        {SaturateU8, 4}},
          .load_latency = 6,
          .pipeline = {kMaxControlDepth, true, true, true},
          .config_banks = 2};
}

}  // namespace

const std::map<std::string, Description>& built_in_descriptions() {
  static const std::map<std::string, Description> kAll = {{"neura", {}},
                                                          {"asic", asic_description()}};
  return kAll;
}

}  // namespace synapse::arch
