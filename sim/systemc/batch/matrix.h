#pragma once

#include <cstddef>
#include <cstdint>

#include "arch/operation.h"
#include "sim/systemc/machine/scratchpad.h"

namespace synapse::sim::model {

template <typename Word>
struct Matrix {
  Word* first = nullptr;
  std::ptrdiff_t row_step = 0;
  std::ptrdiff_t column_step = 0;

  Matrix from_row(std::ptrdiff_t row) const {
    return {first + row * row_step, row_step, column_step};
  }
  Matrix transposed() const { return {first, column_step, row_step}; }
};

/// Each sum starts at `initial`, takes its terms in order, and then updates its word of the result.
struct Product {
  arch::Opcode opcode = arch::Opcode::Mac;  ///< One that `adds_product`.
  std::uint32_t initial = 0;
  Update update = Update::Overwrite;  ///< If it adds, then as the operation does.
  int rows = 0;
  int columns = 0;
  int terms = 0;
  Matrix<const std::uint32_t> left;
  Matrix<const std::uint32_t> right;
  Matrix<std::uint32_t> result;

  Product transposed() const;
};

/// The columns of `right` and `result` are neighbours, and both rise or both fall. A vector's worth
/// of words may be read past the highest.
void multiply(Product product);

/// The rows of `to` are neighbours. A vector's worth of words may be read past the last, and as
/// many zeros written.
void copy_columns(Matrix<std::uint32_t> to, Matrix<const std::uint32_t> from, int rows,
                  int columns);

}  // namespace synapse::sim::model
