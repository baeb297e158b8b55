#include <numbers>
#include <utility>

#include "compiler/passes/expansion/coefficients.h"
#include "compiler/passes/expansion/floats.h"
#include "compiler/passes/expansion/functions.h"

namespace synapse::compiler::expansion {
namespace {

using std::numbers::ln2;
using std::numbers::log2e;

/// x = 2^k m, with m from the root of 1/2 to the root of 2.
struct Factors {
  Float k;
  Float m;
};

Factors factors_of_normal(Float x) {
  const Int least = bits(std::numbers::sqrt2 / 2);
  const Int above = bits(x) - least;
  return {to_float(above >> kFractionBits), from_bits((above & 0x7fffff) + least)};
}

Factors factors(Float x) {
  const auto [k, m] = factors_of_normal(select(is_subnormal(x), x * 0x1p24, x));
  return {select(is_subnormal(x), k - 24, k), m};
}

/// log m = 2 atanh s, where s = f / (m + 1) and f = m - 1. As 2 s = f - s f, the rounding of s
/// touches only the smaller term.
Float log_near_one(Float m) {
  const Float f = m - 1;
  const Float s = f / (m + 1);
  return f + s * (s * s * polynomial(s * s, kLog) - f);
}

/// A logarithm of x, given its value where x is positive and finite.
Float with_edges_of_log(Float x, Float value) {
  return select(is_positive_and_finite(x), value,
                select(x == 0, -kInfinity, select(0 < x, x, kNan)));
}

/// log(1 + x) + doublings * log 2
Float log1p_doubled(Float x, Float doublings) {
  const Float sum = 1 + x;
  const Float lost = x - (sum - 1);
  const auto [k, m] = factors_of_normal(sum);
  return with_edges_of_log(sum, product_plus(k + doublings, ln2, log_near_one(m) + lost / sum));
}

/// log(x + root), given that sum less 1. For a large x, whose square may overflow, the root is x.
Float log_of_sum_with_root(Float x, Float excess) {
  const Bool is_large = 0x1p24 < x;
  return log1p_doubled(select(is_large, x, excess), select(is_large, Float(1), 0));
}

/// log2 x to about 30 bits, as a head and the rest.
std::pair<Float, Float> long_log2(Float x) {
  const auto [k, m] = factors(x);
  const Float sum = m + 1;
  const Float sum_rest = m - (head(sum) - 1);
  const Float s_head = head((m - 1) / sum);
  const Float s_rest = (((m - 1) - s_head * head(sum)) - s_head * sum_rest) / sum;
  const Float s = s_head + s_rest;
  const Float high = s_head * leading_part(2 * log2e);
  const Float low = (s_head * trailing_part(2 * log2e) + s_rest * (2 * log2e)) +
                    s * s * s * polynomial(s * s, kLog2);
  const Float total = head(k + (high + low));
  return {total, ((k - total) + high) + low};
}

}  // namespace

Float log(Float x) {
  const auto [k, m] = factors(x);
  return with_edges_of_log(x, product_plus(k, ln2, log_near_one(m)));
}

Float log2(Float x) {
  const auto [k, m] = factors(x);
  return with_edges_of_log(x, k + log_near_one(m) * log2e);
}

Float log10(Float x) {
  using std::numbers::log10e;
  const auto [k, m] = factors(x);
  return with_edges_of_log(x, product_plus(k, ln2 * log10e, log_near_one(m) * log10e));
}

Float log1p(Float x) { return select(x == 0, x, log1p_doubled(x, 0)); }

Float asinh(Float x) {
  const Float a = abs(x);
  return negated_by(bits(x), log_of_sum_with_root(a, a + a * a / (1 + rough_sqrt(1 + a * a))));
}

Float acosh(Float x) {
  const Float t = x - 1;
  return select(x < 1, kNan, log_of_sum_with_root(x, t + rough_sqrt(t * t + (t + t))));
}

Float atanh(Float x) {
  const Float a = abs(x);
  return negated_by(bits(x), 0.5 * log1p_doubled((a + a) / (1 - a), 0));
}

Float pow(Float x, Float y) {
  // This even number overflows or underflows every base but 1, and fits an integer.
  constexpr double kHuge = 0x1p31 - 128;
  const Float n = clamp(y, -kHuge, kHuge);
  const Float a = abs(x);
  const auto [log_head, log_rest] = long_log2(a);
  const Float usual = exp2_of_sum(head(n) * log_head, (n - head(n)) * log_head + n * log_rest);
  const Float at_edge = select(n < 0, 1 / a, a) + n * 0;
  const Bool is_usual = is_positive_and_finite(a);
  const Float magnitude = select(is_usual, usual, at_edge);
  const Float whole_power = negated_by(bits(x) & (to_int(n) << 31), magnitude);
  const Float other_power = select(is_usual & (x < 0), kNan, magnitude);
  return select((x == 1) | (n == 0), 1, select(to_float(to_int(n)) == n, whole_power, other_power));
}

}  // namespace synapse::compiler::expansion
