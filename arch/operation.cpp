#include "arch/operation.h"

#include <algorithm>
#include <array>

namespace synapse::arch {
namespace {

// clang-format off
constexpr std::array<std::string_view, kUnitCount> kUnitNames = {
    "add", "mul", "div", "fadd", "fmul", "fdiv", "fadd_fadd", "fmul_fadd", "mem", "mem_indexed",
    "alloca", "logic", "cmp", "sel", "type_conv", "shift", "phi", "grant", "return",
    "loop_control", "constant", "counter", "extract_predicate", "vfmul"};
// clang-format on

}  // namespace

std::string_view name(Unit unit) { return kUnitNames[static_cast<int>(unit)]; }

std::optional<Unit> find_unit(std::string_view name) {
  const auto* found = std::ranges::find(kUnitNames, name);
  if (found == kUnitNames.end()) return std::nullopt;
  return static_cast<Unit>(found - kUnitNames.begin());
}

std::span<const Operation> operations() {
  using enum Opcode;
  static const Operation kTable[] = {
      {Nop, "nop", 0, {}, false},
      {Mov, "mov", 1, {}, false},
      {Add, "add", 2, {Unit::Add}, false},
      {Sub, "sub", 2, {Unit::Add}, false},
      {Mul, "mul", 2, {Unit::Mul}, false},
      {Mac, "mac", 3, {Unit::Mul, Unit::Add}, false},
      {Min, "min", 2, {Unit::Cmp}, false},
      {Max, "max", 2, {Unit::Cmp}, false},
      {Umin, "umin", 2, {Unit::Cmp}, false},
      {Umax, "umax", 2, {Unit::Cmp}, false},
      {And, "and", 2, {Unit::Logic}, false},
      {Or, "or", 2, {Unit::Logic}, false},
      {Xor, "xor", 2, {Unit::Logic}, false},
      {Shl, "shl", 2, {Unit::Shift}, false},
      {Lshr, "lshr", 2, {Unit::Shift}, false},
      {Ashr, "ashr", 2, {Unit::Shift}, false},
      {Eq, "eq", 2, {Unit::Cmp}, false},
      {Ne, "ne", 2, {Unit::Cmp}, false},
      {Lt, "lt", 2, {Unit::Cmp}, false},
      {Le, "le", 2, {Unit::Cmp}, false},
      {Ult, "ult", 2, {Unit::Cmp}, false},
      {Ule, "ule", 2, {Unit::Cmp}, false},
      {Select, "select", 3, {Unit::Sel}, false},
      {Grant, "grant", 2, {Unit::Grant}, false},
      {Phi, "phi", 2, {Unit::Phi}, false},
      {Div, "div", 2, {Unit::Div}, true},
      {Rem, "rem", 2, {Unit::Div}, true},
      {Udiv, "udiv", 2, {Unit::Div}, true},
      {Urem, "urem", 2, {Unit::Div}, true},
      {Fadd, "fadd", 2, {Unit::Fadd}, false},
      {Fsub, "fsub", 2, {Unit::Fadd}, false},
      {Fmul, "fmul", 2, {Unit::Fmul}, false},
      {Fmac, "fmac", 3, {Unit::Fmul, Unit::Fadd}, false},
      {Fdiv, "fdiv", 2, {Unit::Fdiv}, true},
      {Fmin, "fmin", 2, {Unit::Cmp}, false},
      {Fmax, "fmax", 2, {Unit::Cmp}, false},
      {Fminnum, "fminnum", 2, {Unit::Cmp}, false},
      {Fmaxnum, "fmaxnum", 2, {Unit::Cmp}, false},
      {Feq, "feq", 2, {Unit::Cmp}, false},
      {Fne, "fne", 2, {Unit::Cmp}, false},
      {Flt, "flt", 2, {Unit::Cmp}, false},
      {Fle, "fle", 2, {Unit::Cmp}, false},
      {Funordered, "funordered", 2, {Unit::Cmp}, false},
      {IntToFloat, "int_to_float", 1, {Unit::TypeConv}, false},
      {UintToFloat, "uint_to_float", 1, {Unit::TypeConv}, false},
      {FloatToInt, "float_to_int", 1, {Unit::TypeConv}, false},
      {FloatToUint, "float_to_uint", 1, {Unit::TypeConv}, false},
  };
  return kTable;
}

const Operation& operation(Opcode opcode) {
  const auto code = static_cast<std::size_t>(opcode);
  return operations()[code < operations().size() ? code : 0];
}

}  // namespace synapse::arch
