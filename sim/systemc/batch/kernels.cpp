#include "sim/systemc/batch/kernels.h"

#include "sim/systemc/batch/lanes.h"

namespace synapse::sim::model {
namespace {

using arch::Opcode;

/// Calls `visit` with the opcode as a constant.
template <typename Visit>
void specialise(Opcode opcode, Visit visit) {
  boost::mp11::mp_with_index<arch::kOpcodeCount>(static_cast<std::size_t>(opcode), visit);
}

/// The sums of some vectors of waves stay in registers while every term is added.
template <Opcode Product, int Lanes, int Vectors>
void add_block(std::uint32_t* out, const std::uint32_t* sum, std::span<const Term> terms,
               const std::uint32_t* coefficients, std::ptrdiff_t first) {
  WordVector<Lanes> sums[Vectors];
  for (int v = 0; v < Vectors; ++v) sums[v] = vector_at<Lanes>(sum + first + v * Lanes);
  for (const Term& term : terms) {
    WordVector<Lanes> coefficient;
    broadcast(coefficient, coefficients[term.coefficient]);
    for (int v = 0; v < Vectors; ++v) {
      Lanewise<Lanes>::template add_product<Product>(
          sums[v], vector_at<Lanes>(term.factor + first + v * Lanes), coefficient);
    }
  }
  for (int v = 0; v < Vectors; ++v) {
    if constexpr (adds_floats(Product)) Lanewise<Lanes>::make_nans_canonical(sums[v]);
    vector_at<Lanes>(out + first + v * Lanes) = sums[v];
  }
}

template <Opcode Product, int Lanes, int Rows>
void add_outer_block(Lines<std::uint32_t> out, const std::uint32_t* const* rows,
                     Lines<const std::uint32_t> columns, std::ptrdiff_t begin, std::ptrdiff_t end) {
  WordVector<Lanes> sums[Rows];
  for (int row = 0; row < Rows; ++row) sums[row] = vector_at<Lanes>(out[row]);
  for (std::ptrdiff_t wave = begin; wave < end; ++wave) {
    for (int row = 0; row < Rows; ++row) {
      WordVector<Lanes> factor;
      broadcast(factor, rows[row][wave]);
      Lanewise<Lanes>::template add_product<Product>(sums[row], factor,
                                                     vector_at<Lanes>(columns[wave]));
    }
  }
  for (int row = 0; row < Rows; ++row) {
    if constexpr (adds_floats(Product)) Lanewise<Lanes>::make_nans_canonical(sums[row]);
    vector_at<Lanes>(out[row]) = sums[row];
  }
}

template <Opcode Product, int Lanes>
void add_outer_blocks(std::uint32_t* sums, std::span<const std::uint32_t* const> rows,
                      const std::uint32_t* columns, int width, int begin, int end) {
  for (int lane = 0; lane < width; lane += Lanes) {
    std::size_t row = 0;
    const auto add_blocks = [&]<int Rows>() {
      for (; row + Rows <= rows.size(); row += Rows) {
        add_outer_block<Product, Lanes, Rows>({sums + row * width + lane, width}, &rows[row],
                                              {columns + lane, width}, begin, end);
      }
    };
    add_blocks.template operator()<8>();
    add_blocks.template operator()<4>();
  }
}

}  // namespace

bool adds_product(Opcode opcode) { return std::ranges::count(kProductOpcodes, opcode) != 0; }

Opcode with_factors_swapped(Opcode opcode) {
  if (opcode == Opcode::Dot4su) return Opcode::Dot4us;
  return opcode == Opcode::Dot4us ? Opcode::Dot4su : opcode;
}

void accumulate(bool floats, std::uint32_t* sums, const std::uint32_t* values, int count) {
  map_operation(floats ? Opcode::Fadd : Opcode::Add, sums, {sums, values, values}, count);
}

void interleave(std::uint32_t* out, std::span<const std::uint32_t* const> tracks, int begin,
                int end) {
  transpose({out, std::ssize(tracks)}, tracks.data(), tracks.size(), begin, end);
}

void add_outer_products(Opcode opcode, std::uint32_t* sums,
                        std::span<const std::uint32_t* const> rows, const std::uint32_t* columns,
                        int begin, int end, int width) {
  specialise_product(opcode, [&](auto product) {
    with_vectors(
        [=](auto lanes) {
          add_outer_blocks<product, lanes>(sums, rows, columns, width, begin, end);
        },
        std::min(width, vector_lanes));
  });
}

void map_operation(Opcode opcode, std::uint32_t* out, Operands in, int waves) {
  specialise(opcode, [&](auto code) {
    with_vectors([=](auto /*lanes*/) {
#pragma GCC ivdep
      for (int i = 0; i < waves; ++i) out[i] = compute(Opcode(code()), in.a[i], in.b[i], in.c[i]);
    });
  });
}

void reduce(Opcode opcode, std::uint32_t* out, std::uint32_t a, const Operands& in, int begin,
            int end, bool sparse) {
  const std::uint32_t* b = in.b;
  const std::uint32_t* c = in.c;
  if (opcode == Opcode::Fmac) {
    float sum = as_float(a);  // Keeps the test for NaN out of the recurrence.
    for (int i = begin; i < end; ++i) {
      sum += as_float(b[i]) * as_float(c[i]);
      out[i] = float_result(sum);
    }
  } else if (sparse && adds_product(opcode)) {
    specialise_product(opcode, [&](auto product) {
      with_vectors([=](auto /*lanes*/) {
        std::uint32_t sum = a;
        for (int i = begin; i < end; ++i) sum = compute(product, sum, b[i], c[i]);
        out[end - 1] = sum;
      });
    });
  } else {
    specialise(opcode, [&](auto code) {
      for (int i = begin; i < end; ++i) out[i] = a = compute(Opcode(code()), a, b[i], c[i]);
    });
  }
}

void add_products(Opcode opcode, std::uint32_t* out, const std::uint32_t* sum,
                  std::span<const Term> terms, const std::uint32_t* coefficients, int begin,
                  int end) {
  specialise_product(opcode, [&](auto product) {
    with_vectors([=](auto lanes) {
      int wave = begin;
      const auto add_blocks = [&]<int Vectors>() {
        for (; end - wave > (Vectors - 1) * lanes; wave += Vectors * lanes)
          add_block<product, lanes, Vectors>(out, sum, terms, coefficients, wave);
      };
      add_blocks.template operator()<8>();
      add_blocks.template operator()<4>();
      add_blocks.template operator()<2>();
      add_blocks.template operator()<1>();
    });
  });
}

}  // namespace synapse::sim::model
