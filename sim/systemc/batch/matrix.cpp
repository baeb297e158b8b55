#include "sim/systemc/batch/matrix.h"

#include <algorithm>
#include <bit>

#include "sim/systemc/batch/kernels.h"
#include "sim/systemc/batch/lanes.h"

namespace synapse::sim::model {
namespace {

/// The block's sums stay in registers while every term is added. A block of one vector may have
/// fewer columns than lanes.
template <arch::Opcode Opcode, int Lanes, int Rows, int Vectors>
void multiply_block(const Product& product, int row, int column) {
  using Each = Lanewise<Lanes>;
  WordVector<Lanes> sums[Rows * Vectors];
#pragma GCC unroll 8
  for (WordVector<Lanes>& sum : sums) broadcast(sum, product.initial);
  const std::uint32_t* left = product.left.from_row(row).first;
  const std::uint32_t* right = product.right.first + column;
  int terms = product.terms;
  do {
#pragma GCC unroll 8
    for (int at = 0; at < Rows * Vectors; ++at) {
      WordVector<Lanes> factor;
      broadcast(factor, left[at / Vectors * product.left.row_step]);
      Each::template add_product<Opcode>(sums[at], factor,
                                         vector_at<Lanes>(right + at % Vectors * Lanes));
    }
    left += product.left.column_step;
    right += product.right.row_step;
  } while (--terms != 0);

  const Matrix<std::uint32_t> result = product.result.from_row(row);
#pragma GCC unroll 8
  for (int at = 0; at < Rows * Vectors; ++at) {
    auto& cells =
        vector_at<Lanes>(result.from_row(at / Vectors).first + column + at % Vectors * Lanes);
    if constexpr (adds_floats(Opcode)) {
      if (product.update != Update::Overwrite) Each::add_floats(sums[at], cells);
      Each::make_nans_canonical(sums[at]);
    } else if (product.update != Update::Overwrite) {
      sums[at] += cells;
    }
    if constexpr (Vectors == 1) {
      Each::blend(cells, Each::first_lanes(product.columns - column), sums[at]);
    } else {
      cells = sums[at];
    }
  }
}

template <arch::Opcode Opcode, int Lanes, int Vectors>
void multiply_strip(const Product& product, int column) {
  constexpr int kRows = 4;
  int row = 0;
  for (; row + kRows <= product.rows; row += kRows)
    multiply_block<Opcode, Lanes, kRows, Vectors>(product, row, column);
  for (; row < product.rows; ++row) multiply_block<Opcode, Lanes, 1, Vectors>(product, row, column);
}

}  // namespace

Product Product::transposed() const {
  return {with_factors_swapped(opcode),
          initial,
          update,
          columns,
          rows,
          terms,
          right.transposed(),
          left.transposed(),
          result.transposed()};
}

void copy_columns(Matrix<std::uint32_t> to, Matrix<const std::uint32_t> from, int rows,
                  int columns) {
  if (from.row_step != 1) {
    for (std::ptrdiff_t column = 0; column < columns; ++column) {
      for (std::ptrdiff_t row = 0; row < rows; ++row)
        to.first[column * to.column_step + row] =
            from.from_row(row).first[column * from.column_step];
    }
    return;
  }
  with_vectors([=](auto lanes) {
    for (std::ptrdiff_t row = 0; row < rows; row += lanes) {
      const WordVector<lanes> mask = Lanewise<lanes>::first_lanes(rows - row);
      for (std::ptrdiff_t column = 0; column < columns; ++column) {
        vector_at<lanes>(to.first + column * to.column_step + row) =
            vector_at<lanes>(from.first + column * from.column_step + row) & mask;
      }
    }
  });
}

void multiply(Product product) {
  if (product.result.column_step < 0) {
    product.right.first -= product.columns - 1;
    product.result.first -= product.columns - 1;
  }
  const int widest = std::max(4U, std::bit_ceil<unsigned>(product.columns));
  specialise_product(product.opcode, [&](auto opcode) {
    with_vectors(
        [=](auto lanes) {
          int column = 0;
          for (; column + 2 * lanes <= product.columns; column += 2 * lanes)
            multiply_strip<opcode, lanes, 2>(product, column);
          for (; column < product.columns; column += lanes)
            multiply_strip<opcode, lanes, 1>(product, column);
        },
        std::min(widest, vector_lanes));
  });
}

}  // namespace synapse::sim::model
