#pragma once

#include <cstdint>
#include <vector>

#include "compiler/ir/kernel.h"

// Values that read like numbers in a formula. Each operator appends one of the array's own
// operations to a statement, unless its result is known already.
namespace synapse::compiler::expansion {

/// An operation of a statement, or a literal, which belongs to none.
struct Term {
  ir::Type type = ir::Type::I32;
  std::uint32_t literal = 0;
  ir::Statement* statement = nullptr;
  int op = 0;

  bool is_literal() const { return statement == nullptr; }
  bool is(std::uint32_t bits) const { return is_literal() && literal == bits; }
};

/// The statement's last operation, or its literal if that is an i32 or f32 constant.
Term last_term(ir::Statement& statement);
Term append(ir::Statement& statement, ir::OpKind kind, ir::Type type,
            const std::vector<Term>& operands);
/// The term's position in the statement, to which a literal is appended.
int position(ir::Statement& statement, const Term& term);

struct Bool {
  Term term;
};

struct Int {
  Int(std::int64_t value) : term{ir::Type::I32, static_cast<std::uint32_t>(value)} {}
  explicit Int(Term value) : term(value) {}
  Term term;
};

struct Float {
  Float(double value);
  explicit Float(Term value) : term(value) {}
  Term term;
};

Bool operator&(Bool a, Bool b);
Bool operator|(Bool a, Bool b);
Bool select(Bool condition, Bool if_true, Bool if_false);

/// Integers wrap, and are signed unless the name says otherwise. Shifts count modulo 32.
Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
Int operator%(Int a, Int b);
Int operator&(Int a, Int b);
Int operator|(Int a, Int b);
Int operator^(Int a, Int b);
Int operator<<(Int a, Int b);
Int operator>>(Int a, Int b);
Int unsigned_shift_right(Int a, Int b);
/// The high word of two that are shifted left together, and the low word after a shift right.
Int funnel_left(Int high, Int low, Int count);
Int funnel_right(Int high, Int low, Int count);
Int min(Int a, Int b);
Int max(Int a, Int b);
Bool operator==(Int a, Int b);
Bool operator!=(Int a, Int b);
Bool operator<(Int a, Int b);
Bool operator<=(Int a, Int b);
Bool unsigned_less(Int a, Int b);
Bool unsigned_at_most(Int a, Int b);
Int select(Bool condition, Int if_true, Int if_false);

/// Each rounds once. A sum and the product in it take one operation, and a difference takes two.
Float operator+(Float a, Float b);
Float operator-(Float a, Float b);
Float operator*(Float a, Float b);
Float operator/(Float a, Float b);
/// NaN if either is.
Float min(Float a, Float b);
Float max(Float a, Float b);
Bool operator==(Float a, Float b);
Bool operator<(Float a, Float b);
Bool operator<=(Float a, Float b);
Float select(Bool condition, Float if_true, Float if_false);

Float to_float(Int a);
Float unsigned_to_float(Int a);
/// Toward zero. They saturate, and NaN gives 0.
Int to_int(Float a);
Int to_unsigned(Float a);

/// These three cost nothing.
Int to_int(Bool a);
Int bits(Float a);
Float from_bits(Int a);

}  // namespace synapse::compiler::expansion
