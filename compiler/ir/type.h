#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace synapse::ir {

enum class Type : std::uint8_t { I1, I8, I16, I32, I64, F32, F64, BF16, F16 };
inline constexpr int kTypeCount = static_cast<int>(Type::F16) + 1;

constexpr bool is_float(Type type) { return type >= Type::F32; }
/// Kernels store these and choose among them. To compute, they cast to f32 and back.
constexpr bool is_narrow_float(Type type) { return type == Type::BF16 || type == Type::F16; }

/// The size of an element on the host, where an i1 takes a byte.
constexpr int byte_size(Type type) {
  constexpr int kSizes[] = {1, 1, 2, 4, 8, 4, 8, 2, 2};
  return kSizes[static_cast<int>(type)];
}

constexpr std::string_view name(Type type) {
  constexpr std::string_view kNames[] = {"i1",  "i8",  "i16",  "i32", "i64",
                                         "f32", "f64", "bf16", "f16"};
  return kNames[static_cast<int>(type)];
}

using Shape = std::vector<std::int64_t>;

inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (std::int64_t size : shape) count *= size;
  return count;
}

/// Row-major elements on the host, owned by someone else. A scalar has an empty shape.
struct TensorView {
  Type type = Type::I32;
  Shape shape;
  std::byte* data = nullptr;
};

}  // namespace synapse::ir
