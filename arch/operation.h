#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace synapse::arch {

/// Neura's `fu_types`. Those that no operation needs are accepted and build nothing.
// clang-format off
enum class Unit : std::uint8_t {
  Add, Mul, Div, Fadd, Fmul, Fdiv, FaddFadd, FmulFadd, Mem, MemIndexed, Alloca, Logic, Cmp, Sel,
  TypeConv, Shift, Phi, Grant, Return, LoopControl, Constant, Counter, ExtractPredicate, Vfmul,
};
// clang-format on
inline constexpr int kUnitCount = 24;

class UnitSet {
 public:
  UnitSet() = default;
  UnitSet(std::initializer_list<Unit> units) {
    for (Unit unit : units) insert(unit);
  }
  void insert(Unit unit) { bits_.set(static_cast<int>(unit)); }
  void erase(Unit unit) { bits_.reset(static_cast<int>(unit)); }
  bool contains(Unit unit) const { return bits_.test(static_cast<int>(unit)); }
  bool contains(UnitSet other) const { return (bits_ & other.bits_) == other.bits_; }
  bool operator==(const UnitSet&) const = default;

 private:
  std::bitset<kUnitCount> bits_;
};

std::string_view name(Unit unit);
std::optional<Unit> find_unit(std::string_view name);

/// What a tile's unit computes from its operands a, b and c; docs/hardware.md has the table.
/// The numbers are stored in images: append only.
// clang-format off
enum class Opcode : std::uint8_t {
  Nop, Mov, Add, Sub, Mul, Mac, Min, Max, Umin, Umax, And, Or, Xor, Shl, Lshr, Ashr,
  Eq, Ne, Lt, Le, Ult, Ule, Select, Grant, Phi, Div, Rem, Udiv, Urem,
  Fadd, Fsub, Fmul, Fmac, Fdiv, Fmin, Fmax, Fminnum, Fmaxnum, Feq, Fne, Flt, Fle, Funordered,
  IntToFloat, UintToFloat, FloatToInt, FloatToUint,
};
// clang-format on
inline constexpr int kOpcodeBits = 6;

struct Operation {
  Opcode opcode;
  std::string_view name;  ///< Lower case, as in `int_to_float`.
  int operands;
  UnitSet units;  ///< A tile needs all of these.
  bool divides;   ///< Its value leaves the pipelined divider, as `Source::Kind::Quotient`.
};

/// Indexed by opcode. Codes past the end are reserved, and behave as `Nop`.
std::span<const Operation> operations();
const Operation& operation(Opcode opcode);

}  // namespace synapse::arch
