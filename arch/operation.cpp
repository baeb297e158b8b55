#include "arch/operation.h"

#include <algorithm>
#include <array>

namespace synapse::arch {
namespace {

// clang-format off
constexpr std::array<std::string_view, kUnitCount> kUnitNames = {
    "add", "mul", "div", "fadd", "fmul", "fdiv", "fadd_fadd", "fmul_fadd", "mem", "mem_indexed",
    "alloca", "logic", "cmp", "sel", "type_conv", "shift", "phi", "grant", "return",
    "loop_control", "constant", "counter", "extract_predicate", "vfmul",
    "dot_i8", "dot_bf16", "scale", "saturate"};
// clang-format on

std::vector<Operation> read_operation_table() {
  using enum Unit;
  using enum ValueType;
  using enum Extension;
  constexpr bool kWraps = true;
  std::vector<Operation> rows = {
#define SYNAPSE_OPERATION(code, ...) {.opcode = Opcode::code, __VA_ARGS__},
#include "arch/operation_table.h"
  };
  for (Operation& row : rows) {
    row.operands = static_cast<int>(row.takes.size());
    row.divides = row.units.contains(Div) || row.units.contains(Fdiv);
    if (!row.computes.empty()) row.expression = parse_expression(row.computes, rows);
  }
  return rows;
}

}  // namespace

std::string_view name(Unit unit) { return kUnitNames[static_cast<int>(unit)]; }

std::optional<Unit> find_unit(std::string_view name) {
  const auto* found = std::ranges::find(kUnitNames, name);
  if (found == kUnitNames.end()) return std::nullopt;
  return static_cast<Unit>(found - kUnitNames.begin());
}

std::string_view name(ValueType type) {
  constexpr std::string_view kNames[] = {"i32", "f32", "any"};
  return kNames[static_cast<int>(type)];
}

std::span<const Operation> operations() {
  static const std::vector<Operation> kTable = read_operation_table();
  return kTable;
}

const Operation& operation(Opcode opcode) {
  const auto code = static_cast<std::size_t>(opcode);
  return operations()[code < kOpcodeCount ? code : 0];
}

const Operation* find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

}  // namespace synapse::arch
