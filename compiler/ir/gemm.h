#pragma once

#include <cstdint>

#include "compiler/ir/kernel.h"

namespace synapse::ir {

/// C[m, n] = A[m, k] B[k, n], over loops i, j and k: one statement zeroes C, the other accumulates.
/// `type` is that of A and B. Where it is narrow, C and the products are i32 or f32.
Kernel make_gemm(std::int64_t m, std::int64_t n, std::int64_t k, Type type);

}  // namespace synapse::ir
