#pragma once

#include <cstdint>
#include <span>

#include "arch/operation.h"

// The batch path's loops over waves. On x86-64, each has an AVX2 version that is chosen at run
// time.
namespace synapse::sim::model {

/// The words of a vector.
inline constexpr int kLanes = 8;
/// How many words past its last wave a kernel may read, and, where it says so, write.
inline constexpr int kOverrun = kLanes;

struct Operands {
  const std::uint32_t* a = nullptr;
  const std::uint32_t* b = nullptr;
  const std::uint32_t* c = nullptr;
};

void map_operation(arch::Opcode opcode, std::uint32_t* out, Operands in, int waves);

/// Adds the values to the sums, as integers or as floats.
void accumulate(bool floats, std::uint32_t* sums, const std::uint32_t* values, int count);

/// Applies the operation to `a` again and again, over the waves from `begin` up to `end`. Unless it
/// is `sparse`, it writes every wave's value, and not only the last.
void reduce(arch::Opcode opcode, std::uint32_t* out, std::uint32_t a, const Operands& in, int begin,
            int end, bool sparse);

/// Writes each wave's words of the tracks side by side.
void interleave(std::uint32_t* out, std::span<const std::uint32_t* const, kLanes> tracks, int begin,
                int end);

/// For each wave, adds to `kLanes` sums for each row the products of that row's word with the
/// wave's `kLanes` words of `columns`. It leaves a NaN as it comes. The rows come in fours.
void add_outer_products(arch::Opcode opcode, std::uint32_t* sums,
                        std::span<const std::uint32_t* const> rows, const std::uint32_t* columns,
                        int begin, int end);

struct Term {
  const std::uint32_t* factor = nullptr;
  int coefficient = 0;  ///< A position among the coefficients.
};

/// Adds the terms to `sum` in order, with `mac` or `fmac`. It overruns `end`.
void add_products(arch::Opcode opcode, std::uint32_t* out, const std::uint32_t* sum,
                  std::span<const Term> terms, const std::uint32_t* coefficients, int begin,
                  int end);

}  // namespace synapse::sim::model
