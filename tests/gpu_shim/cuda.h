#pragma once

// CUDA's words, in C++. Groups run one at a time, so a static array is shared by just one.
#include "launch.h"

struct Index {
  unsigned x;
};

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __shared__ static
#define __syncthreads() gpu_shim::barrier(__LINE__)
#define blockIdx (Index{gpu_shim::position().group})
#define gridDim (Index{gpu_shim::position().groups})
#define threadIdx (Index{gpu_shim::position().lane})
#define __int_as_float(x) __builtin_bit_cast(float, x)
#define __float_as_int(x) __builtin_bit_cast(int, x)
#define __longlong_as_double(x) __builtin_bit_cast(double, x)
#define __double_as_longlong(x) __builtin_bit_cast(long long, x)
