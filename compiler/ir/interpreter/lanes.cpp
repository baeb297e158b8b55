#include "compiler/ir/interpreter/lanes.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "compiler/ir/interpreter/lane_types.h"
#include "compiler/ir/narrow_float.h"
#include "compiler/ir/query.h"
#include "support/error.h"

namespace synapse::ir::interpreter {
namespace {

using enum OpKind;
using std::int32_t;
using std::int64_t;

int bit_width(Type type) { return type == Type::I1 ? 1 : 8 * byte_size(type); }

void wrap(Lanes& lanes, Type type, int count) {
  const int spare = 32 - bit_width(type);
  if (spare <= 0) return;
  if (is_float(type)) {
    for (int l = 0; l < count; ++l) lanes.f32[l] = round_to(type, lanes.f32[l]);
    return;
  }
  for (int l = 0; l < count; ++l) lanes.i32[l] = lanes.i32[l] << spare >> spare;
}

template <typename T>
auto zero_extension(Type type) {
  using U = std::make_unsigned_t<T>;
  return [mask = ~U{} >> (8 * sizeof(T) - bit_width(type))](T x) { return U(x) & mask; };
}

template <typename T>
T quiet(T x) {
  return std::isnan(x) ? std::numeric_limits<T>::quiet_NaN() : x;
}

template <typename T>
T pick(OpKind kind, T a, T b) {
  const bool lower = kind == Min || kind == MinNum;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b))
      return kind == Min || kind == Max ? quiet(a + b) : quiet(std::isnan(a) ? b : a);
    if (a == b) return std::signbit(a) == lower ? a : b;
  }
  return (a < b) == lower ? a : b;
}

template <typename R, typename T, typename Function>
void each(const Step& step, int count, Function function) {
  const T* a = as<T>(step.operands[0]);
  R* __restrict result = as<R>(step.result);
  if constexpr (std::is_invocable_v<Function, T>) {
    for (int l = 0; l < count; ++l) result[l] = static_cast<R>(function(a[l]));
  } else {
    const T* b = as<T>(step.operands[1]);
    for (int l = 0; l < count; ++l) result[l] = static_cast<R>(function(a[l], b[l]));
  }
}

template <typename T>
void apply_integer(const Step& step, int count) {
  using U = std::make_unsigned_t<T>;
  const auto run = [&](auto function) { each<T, T>(step, count, function); };
  const auto test = [&](auto function) { each<int32_t, T>(step, count, function); };
  const auto u = zero_extension<T>(step.operand_type);
  constexpr T kShifts = 8 * sizeof(T) - 1;
  // clang-format off
  switch (step.kind) {
    case Add: return run([](T a, T b) { return U(a) + U(b); });
    case Sub: return run([](T a, T b) { return U(a) - U(b); });
    case Mul: return run([](T a, T b) { return U(a) * U(b); });
    case Div: return run([](T a, T b) { return b == 0 ? T(-1) : b == -1 ? T(-U(a)) : a / b; });
    case Rem: return run([](T a, T b) { return b == 0 ? a : b == -1 ? 0 : a % b; });
    case Udiv: return run([=](T a, T b) { return b == 0 ? ~U{} : u(a) / u(b); });
    case Urem: return run([=](T a, T b) { return b == 0 ? U(a) : u(a) % u(b); });
    case Neg: return run([](T a) { return -U(a); });
    case Abs: return run([](T a) { return a < 0 ? -U(a) : U(a); });
    case Min: return run([](T a, T b) { return std::min(a, b); });
    case Max: return run([](T a, T b) { return std::max(a, b); });
    case Umin: return run([=](T a, T b) { return std::min(u(a), u(b)); });
    case Umax: return run([=](T a, T b) { return std::max(u(a), u(b)); });
    case And: return run([](T a, T b) { return a & b; });
    case Or: return run([](T a, T b) { return a | b; });
    case Xor: return run([](T a, T b) { return a ^ b; });
    case Shl: return run([](T a, T b) { return U(a) << (b & kShifts); });
    case Lshr: return run([=](T a, T b) { return u(a) >> (b & kShifts); });
    case Ashr: return run([](T a, T b) { return a >> (b & kShifts); });
    case Eq: return test([](T a, T b) { return a == b; });
    case Ne: return test([](T a, T b) { return a != b; });
    case Lt: return test([](T a, T b) { return a < b; });
    case Le: return test([](T a, T b) { return a <= b; });
    case Ult: return test([=](T a, T b) { return u(a) < u(b); });
    case Ule: return test([=](T a, T b) { return u(a) <= u(b); });
    default: throw InternalError("{} does not take integers", name(step.kind));
  }
  // clang-format on
}

template <typename T>
void apply_float(const Step& step, int count) {
  const auto run = [&](auto function) { each<T, T>(step, count, function); };
  const auto test = [&](auto function) { each<int32_t, T>(step, count, function); };
  const auto call = [&](T (*function)(T)) { run([=](T a) { return quiet(function(a)); }); };
  // clang-format off
  switch (step.kind) {
    case Add: return run([](T a, T b) { return quiet(a + b); });
    case Sub: return run([](T a, T b) { return quiet(a - b); });
    case Mul: return run([](T a, T b) { return quiet(a * b); });
    case Div: return run([](T a, T b) { return quiet(a / b); });
    case Rem: return run([](T a, T b) { return quiet(std::fmod(a, b)); });
    case Pow: return run([](T a, T b) { return quiet(std::pow(a, b)); });
    case Neg: return run([](T a) { return -a; });
    case Abs: return run([](T a) { return std::abs(a); });
    case Min: case Max: case MinNum: case MaxNum:
      return run([&](T a, T b) { return pick(step.kind, a, b); });
    case Eq: return test([](T a, T b) { return a == b; });
    case Ne: return test([](T a, T b) { return a != b; });
    case Lt: return test([](T a, T b) { return a < b; });
    case Le: return test([](T a, T b) { return a <= b; });
    case Unordered: return test([](T a, T b) { return std::isunordered(a, b); });
    case Exp: return call(std::exp);
    case Log: return call(std::log);
    case Sqrt: return call(std::sqrt);
    case Tanh: return call(std::tanh);
    case Erf: return call(std::erf);
    case Sin: return call(std::sin);
    case Cos: return call(std::cos);
    case Floor: return call(std::floor);
    case Ceil: return call(std::ceil);
    case Exp2: return call(std::exp2);
    case Expm1: return call(std::expm1);
    case Log2: return call(std::log2);
    case Log10: return call(std::log10);
    case Log1p: return call(std::log1p);
    case Tan: return call(std::tan);
    case Asin: return call(std::asin);
    case Acos: return call(std::acos);
    case Atan: return call(std::atan);
    case Sinh: return call(std::sinh);
    case Cosh: return call(std::cosh);
    case Asinh: return call(std::asinh);
    case Acosh: return call(std::acosh);
    case Atanh: return call(std::atanh);
    case Atan2: return run([](T a, T b) { return quiet(std::atan2(a, b)); });
    // In its own precision, the C library misses the roots of some exact cubes.
    case Cbrt: return run([](long double a) { return quiet(static_cast<T>(std::cbrt(a))); });
    default: throw InternalError("{} does not take floats", name(step.kind));
  }
  // clang-format on
}

template <typename Integer, typename T>
Integer saturated(T x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x)) return 0;
  if (x <= static_cast<T>(Limits::min())) return Limits::min();
  return x >= static_cast<T>(Limits::max()) ? Limits::max() : static_cast<Integer>(x);
}

template <typename R, typename T>
void convert(const Step& step, int count) {
  const auto run = [&](auto function) { each<R, T>(step, count, function); };
  if constexpr (std::is_integral_v<T>) {
    if (step.kind == UnsignedCast) return run(zero_extension<T>(step.operand_type));
    run([](T a) { return a; });
  } else if constexpr (std::is_integral_v<R>) {
    if (step.kind == Cast) return run([](T a) { return saturated<R>(a); });
    run([](T a) { return saturated<std::make_unsigned_t<R>>(a); });
  } else {
    run([](T a) { return quiet(a); });
  }
}

template <typename T>
void apply_typed(const Step& step, int count) {
  if (step.kind == Bitcast && is_narrow_float(step.type) != is_narrow_float(step.operand_type)) {
    for (int l = 0; l < count; ++l) {
      if (is_float(step.type)) {
        step.result->f32[l] = from_narrow_bits(step.type, step.operands[0]->i32[l]);
      } else {
        step.result->i32[l] = to_narrow_bits(step.operand_type, step.operands[0]->f32[l]);
      }
    }
  } else if (step.kind == Bitcast) {
    std::memcpy(step.result, step.operands[0], count * sizeof(T));
  } else if (step.kind == Select) {
    for (int l = 0; l < count; ++l) {
      as<T>(step.result)[l] = as<T>(step.operands[step.operands[0]->i32[l] != 0 ? 1 : 2])[l];
    }
  } else if (step.kind == Cast || step.kind == UnsignedCast) {
    with_lane_type(step.type, [&]<typename R>(R) { convert<R, T>(step, count); });
  } else if constexpr (std::is_integral_v<T>) {
    apply_integer<T>(step, count);
  } else {
    apply_float<T>(step, count);
  }
}

template <typename T>
void fold_typed(const Step& step, int total, int count) {
  T value = as<T>(step.operands[total])[0];
  const T* terms = as<T>(step.operands[1 - total]);
  if (step.kind != Add) {
    for (int l = 0; l < count; ++l) value = pick(step.kind, value, terms[l]);
  } else if constexpr (std::is_integral_v<T>) {
    auto sum = static_cast<std::make_unsigned_t<T>>(value);
    for (int l = 0; l < count; ++l) sum += terms[l];
    value = static_cast<T>(sum);
  } else {
    for (int l = 0; l < count; ++l) value += terms[l];
  }
  as<T>(step.result)[0] = quiet(value);
}

/// Calls `body` with values of the types that hold an element in memory and in a lane.
template <typename Body>
void with_element_type(Type type, Body body) {
  if (byte_size(type) == 1) return body(std::int8_t{}, int32_t{});
  if (byte_size(type) == 2) return body(std::int16_t{}, int32_t{});
  with_lane_type(type, [&](auto lane) { body(lane, lane); });
}

}  // namespace

void apply(const Step& step, int count) {
  with_lane_type(step.operand_type, [&]<typename T>(T) { apply_typed<T>(step, count); });
  wrap(*step.result, step.type, count);
}

bool folds(OpKind kind) {
  return kind == Add || kind == Min || kind == Max || kind == MinNum || kind == MaxNum;
}

void fold(const Step& step, int total, int count) {
  if (step.errors != nullptr) propagate_fold_errors(step, total, count);
  with_lane_type(step.type, [&]<typename T>(T) { fold_typed<T>(step, total, count); });
  wrap(*step.result, step.type, 1);
}

int64_t integer_at(const Lanes& lanes, Type type, int lane) {
  return type == Type::I64 ? lanes.i64[lane] : lanes.i32[lane];
}

void set_integers(Lanes& lanes, Type type, const int64_t* values, int count) {
  with_lane_type(type, [&]<typename T>(T) { std::copy_n(values, count, as<T>(&lanes)); });
  wrap(lanes, type, count);
}

void fill_real(Lanes& lanes, Type type, double value) {
  with_lane_type(type, [&]<typename T>(T) { std::fill_n(as<T>(&lanes), kLanes, T(value)); });
  wrap(lanes, type, kLanes);
}

void load(Lanes& lanes, Type type, const std::byte* data, const Places& places, int count) {
  if (is_narrow_float(type)) {
    Lanes bits;
    load(bits, Type::I16, data, places, count);
    for (int l = 0; l < count; ++l) lanes.f32[l] = from_narrow_bits(type, bits.i32[l]);
    return;
  }
  with_element_type(type, [&]<typename Element, typename T>(Element, T) {
    const auto* from = reinterpret_cast<const Element*>(data);
    T* __restrict to = as<T>(&lanes);
    const auto [first, stride, offsets] = places;
    // NOLINTBEGIN(bugprone-signed-char-misuse): these bytes are signed numbers.
    if (offsets != nullptr) {
      for (int l = 0; l < count; ++l) to[l] = offsets[l] < 0 ? 0 : from[offsets[l]];
    } else if (stride == 1) {
      std::copy_n(from + first, count, to);
    } else if (stride == 0) {
      std::fill_n(to, count, from[first]);
    } else {
      for (int l = 0; l < count; ++l) to[l] = from[first + l * stride];
    }
    // NOLINTEND(bugprone-signed-char-misuse)
  });
  if (type == Type::I1) wrap(lanes, type, count);
}

void store(const Lanes& lanes, Type type, std::byte* data, const Places& places, int count) {
  if (is_narrow_float(type)) {
    Lanes bits;
    for (int l = 0; l < count; ++l) bits.i32[l] = to_narrow_bits(type, lanes.f32[l]);
    return store(bits, Type::I16, data, places, count);
  }
  with_element_type(type, [&]<typename Element, typename T>(Element, T) {
    auto* to = reinterpret_cast<Element*>(data);
    const T* from = as<T>(&lanes);
    if (places.offsets == nullptr && places.stride == 1 && type != Type::I1) {
      std::copy_n(from, count, to + places.first);
      return;
    }
    for (int l = 0; l < count; ++l) {
      if (places[l] >= 0)
        to[places[l]] = static_cast<Element>(type == Type::I1 ? -from[l] : from[l]);
    }
  });
}

}  // namespace synapse::ir::interpreter
