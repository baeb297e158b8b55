#include "sim/systemc/machine/vectors.h"

#include <bit>
#include <utility>

namespace synapse::sim::model {
namespace {

/// Takes words from two vectors in turn, from the lower or the upper half of each.
template <int Lanes, int Half, int... Lane>
void zip(WordVector<Lanes>& out, const WordVector<Lanes>& one, const WordVector<Lanes>& other,
         std::integer_sequence<int, Lane...> /*lanes*/) {
  out = __builtin_shufflevector(one, other, (Lane % 2 * Lanes + Half * Lanes / 2 + Lane / 2)...);
}

/// Moves `Count` vectors so that word i of the whole comes to 2i modulo their words less one.
template <int Lanes, int Count>
void riffle(WordVector<Lanes>* vectors) {
  constexpr auto kEach = std::make_integer_sequence<int, Lanes>();
  WordVector<Lanes> mixed[Count];
#pragma GCC unroll 16
  for (int i = 0; i < Count / 2; ++i) {
    zip<Lanes, 0>(mixed[2 * i], vectors[i], vectors[i + Count / 2], kEach);
    zip<Lanes, 1>(mixed[2 * i + 1], vectors[i], vectors[i + Count / 2], kEach);
  }
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) vectors[i] = mixed[i];
}

/// Transposes `Rows` lines of `Columns` words, which `read` and `write` reach by the vector.
template <int Lanes, int Rows, int Columns, typename Read, typename Write>
void transpose_tile(Read read, Write write) {
  constexpr int kCount = Rows * Columns / Lanes;
  WordVector<Lanes> vectors[kCount];
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) vectors[i] = vector_at<Lanes>(read(i));
#pragma GCC unroll 4
  for (int rows = 1; rows < Rows; rows *= 2) riffle<Lanes, kCount>(vectors);
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) vector_at<Lanes>(write(i)) = vectors[i];
}

struct Block {
  std::ptrdiff_t top = 0;
  std::ptrdiff_t bottom = 0;
  std::ptrdiff_t left = 0;
  std::ptrdiff_t right = 0;
};

/// In squares of this side, and what is left at the edges in smaller ones.
template <int Side, typename From>
void transpose_block(Lines<std::uint32_t> to, From from, Block block) {
  const std::ptrdiff_t bottom = block.bottom - (block.bottom - block.top) % Side;
  const std::ptrdiff_t right = block.right - (block.right - block.left) % Side;
  for (std::ptrdiff_t row = block.top; row < bottom; row += Side) {
    for (std::ptrdiff_t column = block.left; column < right; column += Side) {
      if constexpr (Side == 1) {
        to[column][row] = from[row][column];
      } else {
        transpose_tile<Side, Side, Side>([&](int i) { return from[row + i] + column; },
                                         [&](int i) { return to[column + i] + row; });
      }
    }
  }
  if constexpr (Side > 1) {
    for (const Block& edge : {Block{block.top, bottom, right, block.right},
                              Block{bottom, block.bottom, block.left, block.right}}) {
      if (edge.left != edge.right) transpose_block<Side == 4 ? 1 : 4>(to, from, edge);
    }
  }
}

/// Before AVX-512, a shuffle across a whole vector of eight takes three instructions.
constexpr int tile_side(int lanes) { return lanes == kMostLanes ? lanes : 4; }

/// A few lines that follow each other without a gap share a vector. Returns the block that is left.
template <int Lanes, int Few>
Block transpose_narrow(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, Block block) {
  if (block.right == Few && from.pitch == Few) {
    for (; block.top + Lanes <= block.bottom; block.top += Lanes) {
      transpose_tile<Lanes, Lanes, Few>([&](int i) { return from[block.top] + i * Lanes; },
                                        [&](int i) { return to[i] + block.top; });
    }
  } else if (block.bottom == Few && to.pitch == Few) {
    for (; block.left + Lanes <= block.right; block.left += Lanes) {
      transpose_tile<Lanes, Few, Lanes>([&](int i) { return from[i] + block.left; },
                                        [&](int i) { return to[block.left] + i * Lanes; });
    }
  }
  return block;
}

/// Visits each vector of lines whose width is a power of two, with its lanes as a constant.
template <typename Visit>
void for_each_vector(int lines, int width, Visit visit) {
  with_vectors([=](auto lanes) {
    const auto walk = [&](auto step) {
      for (int line = 0; line < lines; ++line) {
        for (int at = 0; at < width; at += step) visit(step, line, at);
      }
    };
    if (width >= lanes) return walk(lanes);
    if (width >= 4) return walk(std::integral_constant<int, 4>());
    walk(std::integral_constant<int, 1>());
  });
}

template <int Lanes, int Parity, int... Lane>
void unzip(WordVector<Lanes>& out, const std::uint32_t* pair,
           std::integer_sequence<int, Lane...> /*lanes*/) {
  out = __builtin_shufflevector(vector_at<Lanes>(pair), vector_at<Lanes>(pair + Lanes),
                                (2 * Lane + Parity)...);
}

/// Replaces every other word of the pair's lower or upper vector.
template <int Lanes, int Parity, int Half, int... Lane>
void weave(std::uint32_t* pair, const WordVector<Lanes>& words,
           std::integer_sequence<int, Lane...> /*lanes*/) {
  constexpr int kFirst = Half * Lanes;
  WordVector<Lanes>& own = vector_at<Lanes>(pair + kFirst);
  own = __builtin_shufflevector(
      own, words, ((kFirst + Lane) % 2 == Parity ? Lanes + (kFirst + Lane) / 2 : Lane)...);
}

}  // namespace

void copy_lines(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width) {
  for_each_vector(lines, width, [=](auto lanes, int line, int at) {
    vector_at<lanes>(to[line] + at) = vector_at<lanes>(from[line] + at);
  });
}

void take_alternate(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width,
                    int parity) {
  boost::mp11::mp_with_index<2>(parity, [=](auto known) {
    for_each_vector(lines, width, [=](auto lanes, int line, std::ptrdiff_t at) {
      unzip<lanes, known>(vector_at<lanes>(to[line] + at), from[line] + 2 * at,
                          std::make_integer_sequence<int, lanes>());
    });
  });
}

void put_alternate(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width,
                   int parity) {
  boost::mp11::mp_with_index<2>(parity, [=](auto known) {
    for_each_vector(lines, width, [=](auto lanes, int line, std::ptrdiff_t at) {
      constexpr auto kEach = std::make_integer_sequence<int, lanes>();
      const WordVector<lanes> words = vector_at<lanes>(from[line] + at);
      weave<lanes, known, 0>(to[line] + 2 * at, words, kEach);
      weave<lanes, known, 1>(to[line] + 2 * at, words, kEach);
    });
  });
}

void transpose(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width) {
  with_vectors([=](auto lanes) {
    constexpr int kSide = tile_side(lanes);
    Block block = transpose_narrow<kSide, 2>(to, from, {0, lines, 0, width});
    if constexpr (kSide > 8) {
      block = transpose_narrow<kSide, 4>(to, from, block);
      block = transpose_narrow<kSide, 8>(to, from, block);
    }
    transpose_block<kSide>(to, from, block);
  });
}

void transpose(Lines<std::uint32_t> to, const std::uint32_t* const* from, int lines, int begin,
               int end) {
  with_vectors(
      [=](auto lanes) { transpose_block<tile_side(lanes)>(to, from, {0, lines, begin, end}); });
}

}  // namespace synapse::sim::model
