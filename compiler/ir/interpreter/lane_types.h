#pragma once

#include <cstdint>
#include <type_traits>

#include "compiler/ir/interpreter/lanes.h"

// From an IR type to the C++ type of its lanes.
namespace synapse::ir::interpreter {

template <typename T, typename L>
auto* as(L* lanes) {
  if constexpr (std::is_same_v<T, std::int32_t>) return lanes->i32;
  if constexpr (std::is_same_v<T, std::int64_t>) return lanes->i64;
  if constexpr (std::is_same_v<T, float>) return lanes->f32;
  if constexpr (std::is_same_v<T, double>) return lanes->f64;
}

/// Calls `body` with a value of the type that holds a lane.
template <typename Body>
void with_lane_type(Type type, Body body) {
  if (type == Type::F32 || is_narrow_float(type)) return body(float{});
  if (type == Type::F64) return body(double{});
  if (type == Type::I64) return body(std::int64_t{});
  return body(std::int32_t{});
}

}  // namespace synapse::ir::interpreter
