#pragma once

#include <cstdint>

// scripts/fit_polynomials.py writes this file. Coefficients start at the constant term, and errors
// are relative to the function.
namespace synapse::compiler::expansion {

// clang-format off
/// e^x = 1 + x + x^2 P(x) from -0.35 to 0.35, within 1.4e-08.
inline constexpr float kExp[] = {
    0.49999997F, 0.16666542F, 0.04166743F, 0.0083668735F, 0.0013871859F};

/// 2^x = 1 + x P(x) from -0.5 to 0.5, within 3.0e-09.
inline constexpr float kExp2[] = {
    0.6931472F, 0.24022648F, 0.0555036F, 0.009618506F, 0.0013390806F, 0.00015326461F};

/// 2 atanh x = 2 x + x^3 P(x^2) from 0 to 0.1716, within 8.1e-10.
inline constexpr float kLog[] = {
    0.66666776F, 0.39977583F, 0.2987083F};

/// 2 atanh x / ln 2 = 2 x / ln 2 + x^3 P(x^2) from 0 to 0.1716, within 1.1e-11.
inline constexpr float kLog2[] = {
    0.9617967F, 0.5770788F, 0.41192728F, 0.33648974F};

/// erf x = x + x P(x^2) from 0 to 1, within 1.4e-09.
inline constexpr float kErf[] = {
    0.12837917F, -0.37612626F, 0.11283579F, -0.026853347F, 0.005187162F, -0.0007997853F,
    7.806903e-05F};

/// erf x = 1 - 2^P(x) from 1 to 4, within 1.1e-09.
inline constexpr float kErfc[] = {
    -0.00049271254F, -1.626046F, -0.9206485F, -0.14875147F, 0.03150561F, -0.0042525684F,
    0.00026889023F};

/// sin x = x + x^3 P(x^2) from 0 to 1, within 3.3e-10.
inline constexpr float kSin[] = {
    -0.16666667F, 0.008333354F, -0.00019842385F, 2.7262713e-06F};

/// cos x = 1 + x^2 P(x^2) from 0 to 1, within 1.1e-09.
inline constexpr float kCos[] = {
    -0.49999997F, 0.041666415F, -0.001388211F, 2.4071975e-05F};

/// asin x = x + x^3 P(x^2) from 0 to 0.5, within 4.9e-09.
inline constexpr float kAsin[] = {
    0.16666752F, 0.074953094F, 0.04546915F, 0.024184778F, 0.042158306F};

/// atan x = x + x^3 P(x^2) from 0 to 1, within 1.7e-08.
inline constexpr float kAtan[] = {
    -0.33333153F, 0.19993769F, -0.14211024F, 0.10665893F, -0.075519934F, 0.043209426F,
    -0.01636652F, 0.0029203598F};

/// The bits of 2^-23 / (2 pi) after the point.
inline constexpr std::uint32_t kTurnBits[] = {
    0x00000051, 0x7cc1b727, 0x220a94fe, 0x13abe8fa, 0x9a6ee06d, 0xb14acc9e, 0x21c820ff};
// clang-format on

}  // namespace synapse::compiler::expansion
