#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "arch/expression.h"

namespace synapse::arch {

/// Neura's `fu_types`, and from `DotI8` on our own. Those that no operation needs are accepted and
/// build nothing.
// clang-format off
enum class Unit : std::uint8_t {
  Add, Mul, Div, Fadd, Fmul, Fdiv, FaddFadd, FmulFadd, Mem, MemIndexed, Alloca, Logic, Cmp, Sel,
  TypeConv, Shift, Phi, Grant, Return, LoopControl, Constant, Counter, ExtractPredicate, Vfmul,
  DotI8, DotBf16, Scale, Saturate,
};
// clang-format on
inline constexpr int kNeuraUnitCount = static_cast<int>(Unit::DotI8);
inline constexpr int kUnitCount = 28;

/// Each operation of a description's own has a unit to itself, after the built-in ones.
inline constexpr int kMaxDescribedOperations = 8;
inline constexpr int kMaxUnits = kUnitCount + kMaxDescribedOperations;
constexpr Unit described_unit(int number) { return static_cast<Unit>(kUnitCount + number); }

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
  std::bitset<kMaxUnits> bits_;
};

/// Of a built-in unit; `Architecture::unit_name` knows all.
std::string_view name(Unit unit);
std::optional<Unit> find_unit(std::string_view name);

/// What a tile's unit computes from its operands a, b and c. The order of the codes says nothing
/// about them: ask their `Operation`.
enum class Opcode : std::uint8_t {
#define SYNAPSE_OPERATION(code, ...) code,
#include "arch/operation_table.h"
};

inline constexpr Opcode kOpcodes[] = {
#define SYNAPSE_OPERATION(code, ...) Opcode::code,
#include "arch/operation_table.h"
};
inline constexpr int kOpcodeCount = std::size(kOpcodes);
inline constexpr int kOpcodeBits = 6;
static_assert(kOpcodeCount + kMaxDescribedOperations <= 1 << kOpcodeBits,
              "a control word has no room for another opcode");

/// A description's own operations count down from the last code.
constexpr Opcode described_opcode(int number) {
  return static_cast<Opcode>((1 << kOpcodeBits) - 1 - number);
}
/// The number whose `described_opcode` this is, if any.
constexpr std::optional<int> described_number(Opcode opcode) {
  const int number = (1 << kOpcodeBits) - 1 - static_cast<int>(opcode);
  return number >= 0 && number < kMaxDescribedOperations ? std::optional(number) : std::nullopt;
}
/// Whether every machine's encoding allows for the operation, be it there or not.
constexpr bool is_original(Opcode opcode) { return opcode <= Opcode::FloatToUint; }

/// The bits of `scale`'s operand c.
namespace scaling {
inline constexpr std::uint32_t kShift = 63;
/// With a shift above 31, 2^30 is first added to the product, or taken from it if a is negative.
inline constexpr std::uint32_t kRoundsTwice = 64;
inline constexpr std::uint32_t kSaturates = 128;  ///< Without it, the result wraps.
}  // namespace scaling

/// How an operation reads or writes a word. Those that are `Any` pass through, and share one type.
enum class ValueType : std::uint8_t { I32, F32, Any };

std::string_view name(ValueType type);

/// What an operand narrower than a word must have in its high bits.
enum class Extension : std::uint8_t { Either, Sign, Zero };

/// The operation of a kernel that a row does alone, with the operands in the same order.
struct KernelForm {
  std::string_view name;  ///< As `ir::name` gives it. An i32 row and an f32 row may share one.
  Extension extension = Extension::Either;
  bool wraps = false;  ///< A narrow result may overflow, and must be cut to its width.
};

/// How Neura writes an operation, where that is not by its name.
struct NeuraForm {
  std::string_view ir;        ///< The operation of the dialect, in place of `neura.compute`.
  std::string_view mnemonic;  ///< In listings, in place of the name in upper case.
  int first_operand = 0;      ///< A listing starts at this operand, and goes round.
};

/// A row of arch/operation_table.h, which leaves out what follows from the rest.
struct Operation {
  Opcode opcode;
  std::string_view name;  ///< Lower case, as in `int_to_float`.
  int operands;
  UnitSet units;  ///< A tile needs all of these.
  bool divides;   ///< It runs in the pipelined divider.
  std::vector<ValueType> takes;
  ValueType gives = ValueType::I32;
  int latency = 1;  ///< Unless a description changes it: ask `Architecture::latency`.
  std::vector<std::string_view> energy;  ///< Its events in driver/energy_table.yaml.
  bool commutes = false;                 ///< The compiler may swap a and b.
  KernelForm kernel;
  NeuraForm neura;
  std::string_view meaning;  ///< For the manual.
  int products = 0;          ///< How many of them a multiply-add adds to a.
  /// The expression that it stands for, which the compiler looks for in kernels.
  std::string_view computes;
  Expression expression;

  /// Whether its hardware and its latency are made from the expression too.
  bool is_composed() const { return !expression.empty() && products == 0; }
};

/// The built-in rows, by opcode. Codes past the end are reserved and behave as `Nop`, unless a
/// description gives them a meaning: ask `Architecture::operation`.
std::span<const Operation> operations();
const Operation& operation(Opcode opcode);
const Operation* find_operation(std::string_view name);

}  // namespace synapse::arch
