#include "compiler/backend/source/dialect.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace synapse::render {
namespace {

constexpr Dialect kC{
    .name = "C",
    .prelude = R"(#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#endif
#ifdef FP_FAST_FMAF
#define multiply_add(a, b, c) _Generic(c, f32: fmaf, f64: fma)(a, b, c)
#else
#define multiply_add(a, b, c) ((a) * (b) + (c))
#endif

#if defined(__AVX512F__)
#pragma GCC target("prefer-vector-width=512")
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
typedef double f64;
#define as_f32(x) ((union { i32 from; f32 to; }){x}).to
#define as_i32(x) ((union { f32 from; i32 to; }){x}).to
#define as_f64(x) ((union { i64 from; f64 to; }){x}).to
#define as_i64(x) ((union { f64 from; i64 to; }){x}).to)",
    .function_head = "int",
    .buffer_parameter = "{0}* restrict {1}",
    .size_parameter = "{0} {1}",
    .constant_array = "static const",
    .unroll = "#pragma GCC unroll 16",
    .f32_suffix = "f",
    .multiply_add = "multiply_add({0}, {1}, {2})",
};

constexpr Dialect kCuda{
    .name = "CUDA",
    .is_gpu = true,
    .prelude = R"(typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;
#define as_f32 __int_as_float
#define as_i32 __float_as_int
#define as_f64 __longlong_as_double
#define as_i64 __double_as_longlong
#ifdef __CUDACC__  // These are never fused with a sum.
#define product_f32 __fmul_rn
#define product_f64 __dmul_rn
#else
#define product_f32(a, b) ((a) * (b))
#define product_f64(a, b) ((a) * (b))
#endif)",
    .function_head = R"(extern "C" __global__ void __launch_bounds__(GROUP_THREADS))",
    .buffer_parameter = "{0}* __restrict__ {1}",
    .size_parameter = "{0} {1}",
    .position_locals = "const u32 group = blockIdx.x, groups = gridDim.x, lane = threadIdx.x;",
    .constant_array = "__device__ const",
    .shared_array = "__shared__",
    .barrier = "__syncthreads();",
    .unroll = "#pragma unroll",
    .f32_suffix = "f",
    .product = "product_{2}({0}, {1})",
};

constexpr Dialect kMetal{
    .name = "Metal",
    .is_gpu = true,
    .prelude = R"(// Compile with -fno-fast-math.
#include <metal_stdlib>
using namespace metal;
#pragma STDC FP_CONTRACT OFF

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint32_t u32;
typedef uint64_t u64;
typedef float f32;
#define as_f32(x) as_type<f32>(x)
#define as_i32(x) as_type<i32>(x))",
    .function_head = "kernel void",
    .buffer_parameter = "device {0}* {1} [[buffer({2})]]",
    .size_parameter = "constant {0}& {1} [[buffer({2})]]",
    .position_parameters =
        "uint group [[threadgroup_position_in_grid]],\n"
        "    uint groups [[threadgroups_per_grid]],\n"
        "    uint lane [[thread_position_in_threadgroup]]",
    .constant_array = "constant",
    .shared_array = "threadgroup",
    .barrier = "threadgroup_barrier(mem_flags::mem_threadgroup);",
    .unroll = "#pragma unroll",
    .has_f64 = false,
    .has_erf = false,
    .max_parameters = 31,
    .multiply_add = "fma({0}, {1}, {2})",
};

struct Definition {
  const Dialect* dialect;
  ir::OpKind kind;
  std::string_view text;
};

// In log1p and expm1, a quotient near 1 cancels the rounding of `u`, which keeps a small x exact.
constexpr Definition kDefinitions[] = {
    {&kC, ir::OpKind::Cbrt, R"(
// In its own precision, the C library misses the roots of some exact cubes.
#define cbrtf(x) ((f32)cbrtl(x))
#define cbrt(x) ((f64)cbrtl(x)))"},
    {&kMetal, ir::OpKind::Cbrt, R"(
#define cbrt own_cbrt
static inline f32 cbrt(f32 x) {
  if (x + x == x) return x;
  const f32 y = copysign(pow(fabs(x), 1.0f / 3), x);
  return y - (y - x / (y * y)) / 3;
})"},
    {&kMetal, ir::OpKind::Log1p, R"(
#define log1p own_log1p
static inline f32 log1p(f32 x) {
  const f32 u = x + 1;
  return u == 1 ? x : u == x ? log(u) : log(u) * (x / (u - 1));
})"},
    {&kMetal, ir::OpKind::Expm1, R"(
#define expm1 own_expm1
static inline f32 expm1(f32 x) {
  const f32 u = exp(x);
  return u == 1 ? x : fabs(x) < 1 ? (u - 1) * (x / log(u)) : u - 1;
})"},
};

}  // namespace

const Dialect& dialect_of(Language language) {
  return language == Language::C ? kC : language == Language::Cuda ? kCuda : kMetal;
}

std::string function_definitions(const ir::Kernel& kernel, const Dialect& dialect) {
  std::string text;
  for (const Definition& definition : kDefinitions) {
    const auto uses_it = [&](const ir::Statement& statement) {
      return std::ranges::count(statement.ops, definition.kind, &ir::Op::kind) > 0;
    };
    if (definition.dialect == &dialect && std::ranges::any_of(kernel.statements, uses_it)) {
      text += definition.text;
    }
  }
  return text;
}

Language parse_language(std::string_view name) {
  for (Language language : {Language::C, Language::Cuda, Language::Metal}) {
    if (normalized(name) == normalized(dialect_of(language).name)) return language;
  }
  throw UserError("there is no language '{}': {}", name, suggest(name, {"c", "cuda", "metal"}));
}

}  // namespace synapse::render
