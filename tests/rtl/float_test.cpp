#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "driver/regress/stimulus.h"
#include "sim/verilator/engine.h"
#include "tests/rtl/every_unit.h"

namespace synapse::regress {
namespace {

using arch::Opcode;
using Bits = std::uint32_t;

constexpr auto kF32 = arch::ValueType::F32;
constexpr int kOperandsInARun = 32768;

Bits canonical(float value) { return std::isnan(value) ? 0x7fc00000 : std::bit_cast<Bits>(value); }

template <typename Integer>
Bits saturated(double value) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return 0;
  return static_cast<Integer>(std::clamp<double>(value, Limits::min(), Limits::max()));
}

/// The C library leaves the order of the zeros open, and treats a signalling NaN apart.
float least(float a, float b) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) ? b : a;
  return a < b || (a == b && std::signbit(a)) ? a : b;
}

/// The host's own arithmetic, which shares nothing with the model.
Bits on_host(Opcode opcode, Bits a_bits, Bits b_bits, Bits c_bits) {
  const auto a = std::bit_cast<float>(a_bits);
  const auto b = std::bit_cast<float>(b_bits);
  const auto high = [](Bits word) { return std::bit_cast<float>(word & 0xffff0000); };
  const auto low = [](Bits word) { return std::bit_cast<float>(word << 16); };
  const bool unordered = std::isunordered(a, b);
  // clang-format off
  switch (opcode) {
    case Opcode::Fadd: return canonical(a + b);
    case Opcode::Fsub: return canonical(a - b);
    case Opcode::Fmul: return canonical(a * b);
    case Opcode::Fmac: return canonical(a + b * std::bit_cast<float>(c_bits));
    case Opcode::FaddFadd: return canonical(a + b + std::bit_cast<float>(c_bits));
    case Opcode::Dot2bf: return canonical(a + high(b_bits) * high(c_bits) + low(b_bits) * low(c_bits));
    case Opcode::Fdiv: return canonical(a / b);
    case Opcode::Fmin: return canonical(unordered ? NAN : least(a, b));
    case Opcode::Fmax: return canonical(unordered ? NAN : -least(-a, -b));
    case Opcode::Fminnum: return canonical(least(a, b));
    case Opcode::Fmaxnum: return canonical(-least(-a, -b));
    case Opcode::Feq: return static_cast<Bits>(a == b);
    case Opcode::Fne: return static_cast<Bits>(a != b);
    case Opcode::Flt: return static_cast<Bits>(a < b);
    case Opcode::Fle: return static_cast<Bits>(a <= b);
    case Opcode::IntToFloat: return canonical(static_cast<float>(static_cast<int>(a_bits)));
    case Opcode::UintToFloat: return canonical(static_cast<float>(a_bits));
    case Opcode::FloatToInt: return saturated<std::int32_t>(a);
    case Opcode::FloatToUint: return saturated<std::uint32_t>(a);
    case Opcode::Funordered: return static_cast<Bits>(unordered);
    default: throw std::logic_error("on_host lacks this operation");
  }
  // clang-format on
}

TEST(FloatUnits, EqualTheHostOnAMillionOperands) {
  const arch::Architecture arch = with_every_unit();
  const auto rtl = sim::make_rtl_engine(arch);
  Random random(1);
  int compared = 0;
  for (const arch::Operation& operation : arch::operations()) {
    if (operation.gives != kF32 && std::ranges::count(operation.takes, kF32) == 0) continue;
    const bool rounds = operation.gives == kF32 && operation.operands > 1 &&
                        !operation.units.contains(arch::Unit::Cmp);
    for (int runs = rounds ? 5 : 1; runs > 0; --runs) {
      const auto [a, b] = random_operands(kOperandsInARun, random);
      auto [image, memory] = operation_image(arch, arch.tiles()[0], operation.opcode, a, b);
      ASSERT_EQ(rtl->run(image, memory, {}).failure, std::nullopt);
      for (int at = 0; at < kOperandsInARun; ++at, ++compared) {
        const Bits c = at == 0 ? 0 : a[at - 1];
        ASSERT_EQ(memory[at], on_host(operation.opcode, a[at], b[at], c))
            << fmt::format("{} {:#x} {:#x} {:#x}", operation.name, a[at], b[at], c);
      }
    }
  }
  EXPECT_GT(compared, 1'000'000);
}

}  // namespace
}  // namespace synapse::regress
