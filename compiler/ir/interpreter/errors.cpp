#include <algorithm>
#include <cmath>
#include <limits>

#include "compiler/ir/interpreter/lane_types.h"
#include "compiler/ir/query.h"

namespace synapse::ir::interpreter {
namespace {

using enum OpKind;

/// Twice the unit roundoff: once for this evaluation, and once for the other.
double rounding(Type type) {
  if (is_narrow_float(type)) return type == Type::BF16 ? 0x1p-7 : 0x1p-10;
  return type == Type::F32 ? std::numeric_limits<float>::epsilon()
                           : std::numeric_limits<double>::epsilon();
}

double finite_or_zero(double error) { return error < HUGE_VAL ? error : 0; }

/// How far a function of one or two operands moves when they move by their errors.
template <typename T>
void perturb(const Step& step, int count) {
  constexpr double kLibraryError = 4;  // Maths libraries differ by a few units in the last place.
  Lanes moved[2];
  Lanes result;
  const Step nearby{step.kind, step.type, step.operand_type, {&moved[0], &moved[1]}, &result};
  std::fill_n(step.errors->begin(), count, 0);
  const int operands = operand_count(step.kind);
  for (int corner = 0; corner < 1 << operands; ++corner) {
    for (int at = 0; at < operands; ++at) {
      const double sign = (corner >> at & 1) != 0 ? 1 : -1;
      for (int l = 0; l < count; ++l) {
        as<T>(&moved[at])[l] = as<T>(step.operands[at])[l] + sign * (*step.operand_errors[at])[l];
      }
    }
    apply(nearby, count);
    for (int l = 0; l < count; ++l) {
      double& error = (*step.errors)[l];
      if (!is_float(step.type)) {
        const auto at = [&](const Lanes& lanes) {
          return static_cast<long double>(integer_at(lanes, step.type, l));
        };
        error = std::max(error, static_cast<double>(std::abs(at(result) - at(*step.result))));
      } else {
        const double value = as<T>(step.result)[l];
        const double own = step.kind == Floor || step.kind == Ceil ? 0 : kLibraryError;
        error = std::max(error, finite_or_zero(std::abs(as<T>(&result)[l] - value) +
                                               own * rounding(step.type) * std::abs(value)));
      }
    }
  }
}

/// `rule` takes the last two operands, their errors, and the lane.
template <typename T, typename Rule>
void bound_by(const Step& step, int count, Rule rule) {
  const int last = operand_count(step.kind) - 1;
  const int first = std::max(last - 1, 0);
  const T* a = as<T>(step.operands[first]);
  const T* b = as<T>(step.operands[last]);
  const double* ea = step.operand_errors[first]->data();
  const double* eb = step.operand_errors[last]->data();
  double* __restrict errors = step.errors->data();
  for (int l = 0; l < count; ++l) errors[l] = finite_or_zero(rule(a[l], b[l], ea[l], eb[l], l));
}

/// An integer has an error only where it comes from a float.
template <typename T>
void propagate(const Step& step, int count) {
  using D = double;
  using std::abs;
  constexpr bool kIsFloat = std::is_floating_point_v<T>;
  const D unit = is_float(step.type) ? rounding(step.type) : 0;
  constexpr D kTiny = std::numeric_limits<T>::denorm_min();
  const auto run = [&](auto rule) { bound_by<T>(step, count, rule); };
  if constexpr (kIsFloat) {
    if (!is_float(step.type)) return perturb<T>(step, count);
  }
  // clang-format off
  switch (step.kind) {
    case Add: case Sub:
      return run([=](D a, D b, D ea, D eb, int) { return ea + eb + unit * (abs(a) + abs(b)); });
    case Mul:
      return run([=](D a, D b, D ea, D eb, int) {
        return abs(a) * eb + (abs(b) + eb) * ea + unit * abs(a * b) + kTiny; });
    case Neg: case Abs: case Min: case Max: case MinNum: case MaxNum: case Umin: case Umax:
      return run([](D, D, D ea, D eb, int) { return std::max(ea, eb); });
    case Cast: case UnsignedCast:
      return run([=](D a, D, D ea, D, int) { return ea == 0 ? 0 : ea + unit * abs(a); });
    case Select:
      return run([&](D a, D b, D ea, D eb, int l) {
        if ((*step.operand_errors[0])[l] != 0) return std::max(ea, eb) + abs(a - b);
        return step.operands[0]->i32[l] != 0 ? ea : eb; });
    default: break;
  }
  // clang-format on
  if constexpr (kIsFloat) {
    perturb<T>(step, count);
  } else if (step.type == Type::I1) {  // A comparison, or logic on comparisons.
    run([](D a, D b, D ea, D eb, int) { return ea + eb > 0 && abs(a - b) <= ea + eb ? 1 : 0; });
  } else {
    const bool shrinks =
        step.kind == Div || step.kind == Udiv || step.kind == Ashr || step.kind == Lshr;
    run([=](D, D, D ea, D, int) { return shrinks ? ea : 0; });
  }
}

template <typename T>
void propagate_fold(const Step& step, int total, int count) {
  T value = as<T>(step.operands[total])[0];
  const T* terms = as<T>(step.operands[1 - total]);
  double error = (*step.operand_errors[total])[0];
  double magnitude = 0;
  for (int l = 0; l < count; ++l) {
    const double own = (*step.operand_errors[1 - total])[l];
    error = step.kind == Add ? error + own : std::max(error, own);
    if constexpr (std::is_floating_point_v<T>) {
      if (step.kind != Add) continue;
      magnitude += std::abs(static_cast<double>(value)) + std::abs(terms[l]);
      value += terms[l];
    }
  }
  (*step.errors)[0] = finite_or_zero(error + rounding(step.type) * magnitude);
}

}  // namespace

void propagate_errors(const Step& step, int count) {
  with_lane_type(step.operand_type, [&]<typename T>(T) { propagate<T>(step, count); });
}

void propagate_fold_errors(const Step& step, int total, int count) {
  with_lane_type(step.type, [&]<typename T>(T) { propagate_fold<T>(step, total, count); });
}

}  // namespace synapse::ir::interpreter
