#pragma once

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <array>

#include "sim/systemc/array/units.h"
#include "sim/systemc/batch/kernels.h"
#include "sim/systemc/machine/vectors.h"

// Sums and products of whole vectors. They compare nothing, as GCC would do that lane by lane in
// code that is written for one target and inlined for another.
namespace synapse::sim::model {

inline constexpr std::array kProductOpcodes = {
    arch::Opcode::Mac,    arch::Opcode::Fmac,   arch::Opcode::Dot4,  arch::Opcode::Dot4u,
    arch::Opcode::Dot4su, arch::Opcode::Dot4us, arch::Opcode::Dot2bf};

/// Calls `visit` with the opcode, which `adds_product`, as a constant.
template <typename Visit>
void specialise_product(arch::Opcode opcode, Visit visit) {
  boost::mp11::mp_with_index<kProductOpcodes.size()>(
      std::ranges::find(kProductOpcodes, opcode) - kProductOpcodes.begin(),
      [&](auto at) { visit(std::integral_constant<arch::Opcode, kProductOpcodes[at]>()); });
}

inline constexpr auto kFirstLanes = [] {
  std::array<std::uint32_t, std::size_t{2} * kMostLanes> masks{};
  std::fill_n(masks.begin(), kMostLanes, ~0U);
  return masks;
}();

template <typename Words>
void broadcast(Words& words, std::uint32_t word) {
  words = Words{} + word;
}

#if defined(__x86_64__)
// Written for no target, a wide vector would be pieced together in memory.
[[SYNAPSE_FOR_16_LANES]] inline void broadcast(WordVector<16>& words, std::uint32_t word) {
  words = WordVector<16>(_mm512_set1_epi32(as_signed(word)));
}
[[SYNAPSE_FOR_8_LANES]] inline void broadcast(WordVector<8>& words, std::uint32_t word) {
  words = WordVector<8>(_mm256_set1_epi32(as_signed(word)));
}

/// Adds the products of the signed halves of each pair of words.
[[SYNAPSE_FOR_16_LANES]] inline void add_half_products(WordVector<16>& sums,
                                                       const WordVector<16>& b,
                                                       const WordVector<16>& c) {
  sums += WordVector<16>(_mm512_madd_epi16(__m512i(b), __m512i(c)));
}
[[SYNAPSE_FOR_8_LANES]] inline void add_half_products(WordVector<8>& sums, const WordVector<8>& b,
                                                      const WordVector<8>& c) {
  sums += WordVector<8>(_mm256_madd_epi16(__m256i(b), __m256i(c)));
}
inline void add_half_products(WordVector<4>& sums, const WordVector<4>& b, const WordVector<4>& c) {
  sums += WordVector<4>(_mm_madd_epi16(__m128i(b), __m128i(c)));
}
#else
template <typename Words>
void add_half_products(Words& sums, const Words& b, const Words& c) {
  using Signed = typename VectorOf<std::int32_t, sizeof(Words) / 4>::Type;
  sums += Words((Signed(b) >> 16) * (Signed(c) >> 16));
  sums += Words((Signed(b << 16) >> 16) * (Signed(c << 16) >> 16));
}
#endif

template <int Lanes>
struct Lanewise {
  using Words = WordVector<Lanes>;
  using Signed = typename VectorOf<std::int32_t, Lanes>::Type;
  using Floats = typename VectorOf<float, Lanes>::Type;

  /// Takes the bits of `chosen` where the mask has ones.
  static void blend(Words& words, const Words& mask, const Words& chosen) {
    words = (words & ~mask) | (chosen & mask);
  }

  static void make_nans_canonical(Words& words) {
    const auto is_nan = Words(Signed(0x7f800000 - (words & 0x7fffffff)) >> 31);
    blend(words, is_nan, Words{} + kCanonicalNan);
  }

  /// A mask of so many lanes, or of all.
  static const Words& first_lanes(int count) {
    return vector_at<Lanes>(&kFirstLanes[kMostLanes - std::min(count, Lanes)]);
  }

  /// A NaN stays as it comes.
  static void add_floats(Words& sums, const Words& words) {
    sums = Words(Floats(sums) + Floats(words));
  }

  /// `opcode(sums, b, c)`, but that a NaN stays as it comes.
  template <arch::Opcode Opcode>
  static void add_product(Words& sums, const Words& b, const Words& c) {
    using enum arch::Opcode;
    if constexpr (Opcode == Mac) {
      sums += b * c;
    } else if constexpr (Opcode == Fmac) {
      sums = Words(Floats(sums) + Floats(b) * Floats(c));
    } else if constexpr (Opcode == Dot2bf) {
      add_product<Fmac>(sums, b & 0xffff0000, c & 0xffff0000);
      add_product<Fmac>(sums, b << 16, c << 16);
    } else {
      const Bytes<Opcode == Dot4 || Opcode == Dot4su> of_b(b);
      const Bytes<Opcode == Dot4 || Opcode == Dot4us> of_c(c);
      add_half_products(sums, of_b.even, of_c.even);
      add_half_products(sums, of_b.odd, of_c.odd);
    }
  }

 private:
  /// Each widened to half a word.
  template <bool IsSigned>
  struct Bytes {
    using Unsigned = typename VectorOf<std::uint16_t, 2 * Lanes>::Type;
    using Halves = typename VectorOf<std::conditional_t<IsSigned, std::int16_t, std::uint16_t>,
                                     2 * Lanes>::Type;
    Words even;
    Words odd;

    explicit Bytes(const Words& words)
        : even(Words(Halves(Unsigned(words) << 8) >> 8)), odd(Words(Halves(words) >> 8)) {}
  };
};

}  // namespace synapse::sim::model
