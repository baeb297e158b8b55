#include "compiler/passes/expansion/long.h"

#include "compiler/passes/expansion/floats.h"

namespace synapse::compiler::expansion {
namespace {

/// The high word of an unsigned product, from the products of halves.
Int high_product(Int a, Int b) {
  const auto upper = [](Int word) { return unsigned_shift_right(word, 16); };
  const auto lower = [](Int word) { return word & 0xffff; };
  const Int first = upper(a) * lower(b) + upper(lower(a) * lower(b));
  const Int second = lower(a) * upper(b) + lower(first);
  return upper(a) * upper(b) + upper(first) + upper(second);
}

Bool crosses_words(Int count) { return (count & 32) != 0; }

Long negated_if(Bool condition, Long a) { return select(condition, -a, a); }

/// Within two units in the last place.
Float roughly(Long a) { return unsigned_to_float(a.high) * 0x1p32 + unsigned_to_float(a.low); }

/// For an x below 2^64.
Long truncated(Float x) {
  const Int high = to_unsigned(x * 0x1p-32);
  return {to_unsigned(x + unsigned_to_float(high) * -0x1p32), high};
}

}  // namespace

Long long_literal(std::int64_t value) { return {value, value >> 32}; }

Long sign_extended(Int word) { return {word, word >> 31}; }

Long select(Bool condition, Long if_true, Long if_false) {
  return {select(condition, if_true.low, if_false.low),
          select(condition, if_true.high, if_false.high)};
}

Long operator+(Long a, Long b) {
  const Int low = a.low + b.low;
  return {low, a.high + (b.high + to_int(unsigned_less(low, b.low)))};
}

Long operator-(Long a, Long b) {
  return {a.low - b.low, a.high - (b.high + to_int(unsigned_less(a.low, b.low)))};
}

Long operator-(Long a) { return long_literal(0) - a; }

Long operator*(Long a, Long b) {
  return {a.low * b.low, a.low * b.high + (a.high * b.low + high_product(a.low, b.low))};
}

Long abs(Long a) { return negated_if(a.high < 0, a); }

Long operator&(Long a, Long b) { return {a.low & b.low, a.high & b.high}; }
Long operator|(Long a, Long b) { return {a.low | b.low, a.high | b.high}; }
Long operator^(Long a, Long b) { return {a.low ^ b.low, a.high ^ b.high}; }

Long operator<<(Long a, Int count) {
  return select(crosses_words(count), {0, a.low << count},
                {a.low << count, funnel_left(a.high, a.low, count)});
}

Long operator>>(Long a, Int count) {
  return select(crosses_words(count), {a.high >> count, a.high >> 31},
                {funnel_right(a.high, a.low, count), a.high >> count});
}

Long unsigned_shift_right(Long a, Int count) {
  const Int high = unsigned_shift_right(a.high, count);
  return select(crosses_words(count), {high, 0}, {funnel_right(a.high, a.low, count), high});
}

Bool operator==(Long a, Long b) { return (a.low == b.low) & (a.high == b.high); }
Bool operator!=(Long a, Long b) { return (a.low != b.low) | (a.high != b.high); }

Bool operator<(Long a, Long b) {
  return select(a.high == b.high, unsigned_less(a.low, b.low), a.high < b.high);
}

Bool operator<=(Long a, Long b) {
  return select(a.high == b.high, unsigned_at_most(a.low, b.low), a.high < b.high);
}

Bool unsigned_less(Long a, Long b) {
  return select(a.high == b.high, unsigned_less(a.low, b.low), unsigned_less(a.high, b.high));
}

Bool unsigned_at_most(Long a, Long b) {
  return select(a.high == b.high, unsigned_at_most(a.low, b.low), unsigned_less(a.high, b.high));
}

/// Long division, whose digits are float quotients. Each is a little too small, and leaves at most
/// 2^-19 of the quotient for the next.
Division unsigned_divide(Long a, Long b) {
  const Float inverse = (1 - 0x1p-20) / roughly(b);
  Division done{long_literal(0), a};
  const auto take = [&](Long digit) { done = {done.quotient + digit, done.remainder - digit * b}; };
  for (int step = 0; step < 2; ++step) take(truncated(roughly(done.remainder) * inverse));
  for (int step = 0; step < 2; ++step) take({to_unsigned(roughly(done.remainder) * inverse), 0});
  const Bool once_more = unsigned_at_most(b, done.remainder);
  return {
      select(b == long_literal(0), long_literal(-1), done.quotient + Long{to_int(once_more), 0}),
      select(once_more, done.remainder - b, done.remainder)};
}

Division divide(Long a, Long b) {
  const auto [quotient, remainder] = unsigned_divide(abs(a), abs(b));
  const Bool is_negative = ((a.high ^ b.high) < 0) & (b != long_literal(0));
  return {negated_if(is_negative, quotient), negated_if(a.high < 0, remainder)};
}

/// Rounds once: the top word of the significant bits is converted, and its last bit stands for all
/// that were dropped.
Float unsigned_to_float(Long a) {
  const Int length = exponent_field(unsigned_to_float(a.high)) - (kExponentBias - 1);
  const Int dropped = min(max(length, 1), 32);
  const Int top = funnel_left(a.high, a.low, 32 - dropped);
  const Bool is_inexact = (a.low << (32 - dropped)) != 0;
  return select(a.high == 0, unsigned_to_float(a.low),
                unsigned_to_float(top | to_int(is_inexact)) * power_of_two(dropped));
}

Float to_float(Long a) { return negated_by(a.high, unsigned_to_float(abs(a))); }

Long to_long(Float x) {
  const Int sign = bits(x) >> 31;
  return select(0x1p63 <= abs(x), {sign ^ -1, sign ^ (kSignBit - 1)},
                negated_if(x < 0, truncated(abs(x))));
}

Long to_unsigned_long(Float x) { return select(0x1p64 <= x, long_literal(-1), truncated(x)); }

}  // namespace synapse::compiler::expansion
