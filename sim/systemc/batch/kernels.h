#pragma once

#include <cstdint>
#include <span>

#include "arch/operation.h"
#include "sim/systemc/machine/vectors.h"

// The batch path's loops over waves.
namespace synapse::sim::model {

/// The usual width of `add_outer_products`.
inline constexpr int kLanes = 8;
/// How many words past its last wave a kernel may read, and, where it says so, write.
inline constexpr int kOverrun = kMostLanes;

struct Operands {
  const std::uint32_t* a = nullptr;
  const std::uint32_t* b = nullptr;
  const std::uint32_t* c = nullptr;
};

/// Whether it adds to `a` a product, or a dot product, of `b` and `c`.
bool adds_product(arch::Opcode opcode);
constexpr bool adds_floats(arch::Opcode opcode) {
  return opcode == arch::Opcode::Fmac || opcode == arch::Opcode::Dot2bf;
}
/// The one that gives the same with `b` and `c` exchanged.
arch::Opcode with_factors_swapped(arch::Opcode opcode);

void map_operation(arch::Opcode opcode, std::uint32_t* out, Operands in, int waves);

/// Adds the values to the sums, as integers or as floats.
void accumulate(bool floats, std::uint32_t* sums, const std::uint32_t* values, int count);

/// Applies the operation to `a` again and again, over the waves from `begin` up to `end`. Unless it
/// is `sparse`, it writes every wave's value, and not only the last.
void reduce(arch::Opcode opcode, std::uint32_t* out, std::uint32_t a, const Operands& in, int begin,
            int end, bool sparse);

/// Writes each wave's words of the tracks side by side.
void interleave(std::uint32_t* out, std::span<const std::uint32_t* const> tracks, int begin,
                int end);

/// For each wave, adds to `width` sums for each row the products of that row's word with the
/// wave's `width` words of `columns`. The rows come in fours, and the width is that of a vector.
void add_outer_products(arch::Opcode opcode, std::uint32_t* sums,
                        std::span<const std::uint32_t* const> rows, const std::uint32_t* columns,
                        int begin, int end, int width = kLanes);

struct Term {
  const std::uint32_t* factor = nullptr;
  int coefficient = 0;  ///< A position among the coefficients.
};

/// Adds the terms to `sum` in order, with an opcode that `adds_product`. It overruns `end`.
void add_products(arch::Opcode opcode, std::uint32_t* out, const std::uint32_t* sum,
                  std::span<const Term> terms, const std::uint32_t* coefficients, int begin,
                  int end);

}  // namespace synapse::sim::model
