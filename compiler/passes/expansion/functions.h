#pragma once

#include "compiler/passes/expansion/formula.h"

// The f32 functions, with no branch and no table. They treat infinities, NaN and signed zeros as
// the C library does. docs/functions.md has their errors.
namespace synapse::compiler::expansion {

// exponentials.cpp
Float exp(Float x);
Float exp2(Float x);
Float expm1(Float x);
Float sinh(Float x);
Float cosh(Float x);
Float tanh(Float x);
Float erf(Float x);
/// 2^(high + low), where the sum has more bits than a float.
Float exp2_of_sum(Float high, Float low);

// logarithms.cpp
Float log(Float x);
Float log2(Float x);
Float log10(Float x);
Float log1p(Float x);
Float asinh(Float x);
Float acosh(Float x);
Float atanh(Float x);
Float pow(Float x, Float y);

// roots.cpp
Float sqrt(Float x);
Float cbrt(Float x);
/// Within one unit in the last place, for a finite x that is not subnormal.
Float rough_sqrt(Float x);

// trigonometry.cpp
Float sin(Float x);
Float cos(Float x);
Float tan(Float x);
Float asin(Float x);
Float acos(Float x);
Float atan(Float x);
Float atan2(Float y, Float x);

// remainders.cpp
Float floor(Float x);
Float ceil(Float x);
Float fmod(Float x, Float y);

}  // namespace synapse::compiler::expansion
