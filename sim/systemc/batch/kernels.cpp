#include "sim/systemc/batch/kernels.h"

#include <boost/mp11/algorithm.hpp>

#include "sim/systemc/array/units.h"

// Everything that a kernel calls is inlined, so that it is compiled for each of the targets.
#if defined(__x86_64__) && !defined(__clang__)
#define SYNAPSE_KERNEL [[gnu::target_clones("avx2", "default"), gnu::flatten]]
#else
#define SYNAPSE_KERNEL [[gnu::flatten]]
#endif

namespace synapse::sim::model {
namespace {

using arch::Opcode;

using Words [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = std::uint32_t;
using Floats [[gnu::vector_size(4 * kLanes), gnu::aligned(4), gnu::may_alias]] = float;

/// Calls `visit` with the opcode as a constant.
template <typename Visit>
void specialise(Opcode opcode, Visit visit) {
  boost::mp11::mp_with_index<arch::kOpcodeCount>(static_cast<std::size_t>(opcode), visit);
}

template <bool IsFloat>
void add_product(Words& sums, const Words& factors, std::uint32_t coefficient) {
  if constexpr (IsFloat) {
    sums = Words(Floats(sums) + Floats(factors) * as_float(coefficient));
  } else {
    sums += factors * coefficient;
  }
}

/// The sums of some vectors of waves stay in registers while every term is added.
template <bool IsFloat, int Vectors>
void add_block(std::uint32_t* out, const std::uint32_t* sum, std::span<const Term> terms,
               const std::uint32_t* coefficients, std::ptrdiff_t first) {
  Words sums[Vectors];
  for (int v = 0; v < Vectors; ++v) sums[v] = reinterpret_cast<const Words*>(sum + first)[v];
  for (const Term& term : terms) {
    const auto* factors = reinterpret_cast<const Words*>(term.factor + first);
    const std::uint32_t coefficient = coefficients[term.coefficient];
    for (int v = 0; v < Vectors; ++v) add_product<IsFloat>(sums[v], factors[v], coefficient);
  }
  for (int v = 0; v < Vectors; ++v) {
    if constexpr (IsFloat) {
      sums[v] = (sums[v] & 0x7fffffff) > 0x7f800000 ? kCanonicalNan : sums[v];
    }
    reinterpret_cast<Words*>(out + first)[v] = sums[v];
  }
}

template <bool IsFloat>
void add_blocks(std::uint32_t* out, const std::uint32_t* sum, std::span<const Term> terms,
                const std::uint32_t* coefficients, int wave, int end) {
  for (; end - wave > 7 * kLanes; wave += 8 * kLanes) {
    add_block<IsFloat, 8>(out, sum, terms, coefficients, wave);
  }
  for (; end - wave > 3 * kLanes; wave += 4 * kLanes) {
    add_block<IsFloat, 4>(out, sum, terms, coefficients, wave);
  }
  for (; end - wave > kLanes; wave += 2 * kLanes) {
    add_block<IsFloat, 2>(out, sum, terms, coefficients, wave);
  }
  if (wave < end) add_block<IsFloat, 1>(out, sum, terms, coefficients, wave);
}

template <bool IsFloat, int Rows>
void add_outer_block(Words* out, const std::uint32_t* const* rows, const Words* columns,
                     std::ptrdiff_t begin, std::ptrdiff_t end) {
  Words sums[Rows];
  for (int row = 0; row < Rows; ++row) sums[row] = out[row];
  for (std::ptrdiff_t wave = begin; wave < end; ++wave) {
    for (int row = 0; row < Rows; ++row) {
      add_product<IsFloat>(sums[row], columns[wave], rows[row][wave]);
    }
  }
  for (int row = 0; row < Rows; ++row) out[row] = sums[row];
}

template <bool IsFloat>
void add_outer_blocks(Words* sums, std::span<const std::uint32_t* const> rows, const Words* columns,
                      int begin, int end) {
  std::size_t row = 0;
  for (; row + 8 <= rows.size(); row += 8) {
    add_outer_block<IsFloat, 8>(sums + row, &rows[row], columns, begin, end);
  }
  if (row < rows.size()) add_outer_block<IsFloat, 4>(sums + row, &rows[row], columns, begin, end);
}

}  // namespace

SYNAPSE_KERNEL void accumulate(bool floats, std::uint32_t* __restrict sums,
                               const std::uint32_t* __restrict values, int count) {
  if (floats) {
    for (int i = 0; i < count; ++i) sums[i] = compute(Opcode::Fadd, sums[i], values[i], 0);
  } else {
    for (int i = 0; i < count; ++i) sums[i] += values[i];
  }
}

SYNAPSE_KERNEL void interleave(std::uint32_t* __restrict out,
                               std::span<const std::uint32_t* const, kLanes> tracks, int begin,
                               int end) {
  for (std::ptrdiff_t wave = begin; wave < end; ++wave) {
    for (int lane = 0; lane < kLanes; ++lane) out[wave * kLanes + lane] = tracks[lane][wave];
  }
}

SYNAPSE_KERNEL void add_outer_products(Opcode opcode, std::uint32_t* sums,
                                       std::span<const std::uint32_t* const> rows,
                                       const std::uint32_t* columns, int begin, int end) {
  auto* const totals = reinterpret_cast<Words*>(sums);
  const auto* const factors = reinterpret_cast<const Words*>(columns);
  if (opcode == Opcode::Fmac) {
    add_outer_blocks<true>(totals, rows, factors, begin, end);
  } else {
    add_outer_blocks<false>(totals, rows, factors, begin, end);
  }
}

SYNAPSE_KERNEL void map_operation(Opcode opcode, std::uint32_t* __restrict out, Operands in,
                                  int waves) {
  specialise(opcode, [&](auto code) {
    for (int i = 0; i < waves; ++i) out[i] = compute(Opcode(code()), in.a[i], in.b[i], in.c[i]);
  });
}

SYNAPSE_KERNEL void reduce(Opcode opcode, std::uint32_t* out, std::uint32_t a, const Operands& in,
                           int begin, int end, bool sparse) {
  const std::uint32_t* b = in.b;
  const std::uint32_t* c = in.c;
  if (sparse && opcode == Opcode::Mac) {
    for (int i = begin; i < end; ++i) a += b[i] * c[i];
    out[end - 1] = a;
  } else if (opcode == Opcode::Fmac) {
    float sum = as_float(a);  // Keeps the test for NaN out of the recurrence.
    for (int i = begin; i < end; ++i) {
      sum += as_float(b[i]) * as_float(c[i]);
      out[i] = float_result(sum);
    }
  } else {
    specialise(opcode, [&](auto code) {
      for (int i = begin; i < end; ++i) out[i] = a = compute(Opcode(code()), a, b[i], c[i]);
    });
  }
}

SYNAPSE_KERNEL void add_products(Opcode opcode, std::uint32_t* out, const std::uint32_t* sum,
                                 std::span<const Term> terms, const std::uint32_t* coefficients,
                                 int begin, int end) {
  if (opcode == Opcode::Fmac) {
    add_blocks<true>(out, sum, terms, coefficients, begin, end);
  } else {
    add_blocks<false>(out, sum, terms, coefficients, begin, end);
  }
}

}  // namespace synapse::sim::model
