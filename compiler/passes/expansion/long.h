#pragma once

#include "compiler/passes/expansion/formula.h"

// An i64 as two words, with the kernel's rules for division by zero, shifts and conversions.
namespace synapse::compiler::expansion {

struct Long {
  Int low;
  Int high;
};

Long long_literal(std::int64_t value);
Long sign_extended(Int word);
Long select(Bool condition, Long if_true, Long if_false);

Long operator+(Long a, Long b);
Long operator-(Long a, Long b);
Long operator-(Long a);
Long operator*(Long a, Long b);
Long abs(Long a);

Long operator&(Long a, Long b);
Long operator|(Long a, Long b);
Long operator^(Long a, Long b);
/// Shifts count modulo 64.
Long operator<<(Long a, Int count);
Long operator>>(Long a, Int count);
Long unsigned_shift_right(Long a, Int count);

Bool operator==(Long a, Long b);
Bool operator!=(Long a, Long b);
Bool operator<(Long a, Long b);
Bool operator<=(Long a, Long b);
Bool unsigned_less(Long a, Long b);
Bool unsigned_at_most(Long a, Long b);

struct Division {
  Long quotient;
  Long remainder;
};

Division divide(Long a, Long b);
Division unsigned_divide(Long a, Long b);

Float to_float(Long a);
Float unsigned_to_float(Long a);
Long to_long(Float x);
Long to_unsigned_long(Float x);

}  // namespace synapse::compiler::expansion
