#include "compiler/tilearray/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>

#include "support/error.h"

namespace synapse::tilearray {
namespace {

using arch::Opcode;
using Bits = std::uint32_t;

constexpr Bits kNan = 0x7fc00000;

float real(Bits bits) { return std::bit_cast<float>(bits); }
Bits bits_of(float value) { return std::isnan(value) ? kNan : std::bit_cast<Bits>(value); }

/// The lesser or the greater, with -0 below +0. With `skips_nan`, a NaN yields to a number.
Bits extreme(float a, float b, bool greater, bool skips_nan) {
  if (std::isnan(a) || std::isnan(b)) return skips_nan ? bits_of(std::isnan(a) ? b : a) : kNan;
  const bool a_is_less = a == b ? std::signbit(a) : a < b;
  return bits_of(a_is_less != greater ? a : b);
}

template <typename Integer>
Bits saturate(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

Bits dot(Bits sum, Bits b, Bits c, bool b_is_signed, bool c_is_signed) {
  const auto byte = [](Bits word, bool is_signed) {
    return (word & 0x7f) + (word & 0x80) * (is_signed ? ~Bits{0} : 1);
  };
  for (; b != 0; b >>= 8, c >>= 8) sum += byte(b, b_is_signed) * byte(c, c_is_signed);
  return sum;
}

Bits scale(std::int64_t x, std::int64_t y, Bits how) {
  const int shift = static_cast<int>(how % 64);
  __int128_t sum = __int128_t{x} * y + (shift == 0 ? 0 : std::int64_t{1} << (shift - 1));
  if ((how & arch::scaling::kRoundsTwice) != 0 && shift >= 32) sum += (x >= 0 ? 1 : -1) << 30;
  const std::int64_t value = static_cast<std::int64_t>(sum) >> shift;
  return (how & arch::scaling::kSaturates) != 0 ? saturate<std::int32_t>(static_cast<double>(value))
                                                : static_cast<Bits>(value);
}

// A row of the table with no meaning here must not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

Bits plain_value(Opcode opcode, Bits a, Bits b, Bits c) {
  // Wide enough that INT_MIN / -1 does not overflow before it wraps.
  const std::int64_t x = static_cast<std::int32_t>(a);
  const std::int64_t y = static_cast<std::int32_t>(b);
  const float p = real(a);
  const float q = real(b);
  // clang-format off
  switch (opcode) {
    case Opcode::Mov: return a;
    case Opcode::Add: return a + b;
    case Opcode::Sub: return a - b;
    case Opcode::Mul: return a * b;
    case Opcode::Mac: return a + b * c;
    case Opcode::Min: return std::min(x, y);
    case Opcode::Max: return std::max(x, y);
    case Opcode::Umin: return std::min(a, b);
    case Opcode::Umax: return std::max(a, b);
    case Opcode::And: return a & b;
    case Opcode::Or: return a | b;
    case Opcode::Xor: return a ^ b;
    case Opcode::Shl: return a << (b % 32);
    case Opcode::Lshr: return a >> (b % 32);
    case Opcode::Ashr: return x >> (b % 32);
    case Opcode::Eq: return a == b;
    case Opcode::Ne: return a != b;
    case Opcode::Lt: return x < y;
    case Opcode::Le: return x <= y;
    case Opcode::Ult: return a < b;
    case Opcode::Ule: return a <= b;
    case Opcode::Div: return y == 0 ? -1 : x / y;
    case Opcode::Rem: return y == 0 ? x : x % y;
    case Opcode::Udiv: return b == 0 ? ~Bits{0} : a / b;
    case Opcode::Urem: return b == 0 ? a : a % b;
    case Opcode::Fadd: return bits_of(p + q);
    case Opcode::Fsub: return bits_of(p - q);
    case Opcode::Fmul: return bits_of(p * q);
    case Opcode::Fmac: return bits_of(p + q * real(c));
    case Opcode::Fdiv: return bits_of(p / q);
    case Opcode::Fmin: return extreme(p, q, false, false);
    case Opcode::Fmax: return extreme(p, q, true, false);
    case Opcode::Fminnum: return extreme(p, q, false, true);
    case Opcode::Fmaxnum: return extreme(p, q, true, true);
    case Opcode::Feq: return p == q;
    case Opcode::Fne: return p != q;
    case Opcode::Flt: return p < q;
    case Opcode::Fle: return p <= q;
    case Opcode::Funordered: return std::isunordered(p, q);
    case Opcode::IntToFloat: return bits_of(static_cast<float>(static_cast<std::int32_t>(a)));
    case Opcode::UintToFloat: return bits_of(static_cast<float>(a));
    case Opcode::FloatToInt: return saturate<std::int32_t>(p);
    case Opcode::FloatToUint: return saturate<Bits>(p);
    case Opcode::Dot4: return dot(a, b, c, true, true);
    case Opcode::Dot4u: return dot(a, b, c, false, false);
    case Opcode::Dot4su: return dot(a, b, c, true, false);
    case Opcode::Dot4us: return dot(a, b, c, false, true);
    case Opcode::Dot2bf:
      return bits_of(p + real(b >> 16 << 16) * real(c >> 16 << 16) + real(b << 16) * real(c << 16));
    case Opcode::Scale: return scale(x, y, c);
    case Opcode::SaturateI8: return x < -128 ? -128 : x > 127 ? 127 : x;
    case Opcode::SaturateU8: return x < 0 ? 0 : x > 255 ? 255 : x;
    case Opcode::FaddFadd: return bits_of(p + q + real(c));
    case Opcode::Nop: case Opcode::Select: case Opcode::Grant: case Opcode::Phi: break;
  }
  // clang-format on
  throw InternalError("opcode {} has no plain value", static_cast<int>(opcode));
}

#pragma GCC diagnostic pop

}  // namespace

Word apply(Opcode opcode, Word a, Word b, Word c) {
  if (opcode == Opcode::Phi) return a.valid ? a : b;
  if (opcode == Opcode::Grant) return {a.bits, a.valid && b.valid && b.bits != 0};
  if (opcode == Opcode::Select) {
    const Word chosen = c.bits != 0 ? a : b;
    return {chosen.bits, chosen.valid && c.valid};
  }
  const int operands = arch::operation(opcode).operands;
  return {plain_value(opcode, a.bits, b.bits, c.bits),
          a.valid && (operands < 2 || b.valid) && (operands < 3 || c.valid)};
}

Word apply(const arch::Operation& row, Word a, Word b, Word c) {
  if (!arch::described_number(row.opcode)) return apply(row.opcode, a, b, c);
  const auto call = [](Opcode opcode, const std::array<Bits, 3>& in) {
    return apply(opcode, {in[0]}, {in[1]}, {in[2]}).bits;
  };
  return {arch::evaluate<Bits>(row.expression, {a.bits, b.bits, c.bits}, std::identity(), call),
          a.valid && (row.operands < 2 || b.valid) && (row.operands < 3 || c.valid)};
}

}  // namespace synapse::tilearray
