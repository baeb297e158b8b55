#pragma once

#include <boost/mp11/algorithm.hpp>
#include <cstdint>
#include <type_traits>

#include "arch/element.h"

// Loops that are compiled for each width of vector, of which the host's widest runs.
namespace synapse::sim::model {

inline constexpr int kMostLanes = 16;

template <typename Lane, int Count>
struct VectorOf {
  using Type [[gnu::vector_size(sizeof(Lane) * Count), gnu::aligned(4), gnu::may_alias]] = Lane;
};
template <int Lanes>
using WordVector = typename VectorOf<std::uint32_t, Lanes>::Type;

template <int Lanes>
WordVector<Lanes>& vector_at(std::uint32_t* words) {
  return *reinterpret_cast<WordVector<Lanes>*>(words);
}
template <int Lanes>
const WordVector<Lanes>& vector_at(const std::uint32_t* words) {
  return *reinterpret_cast<const WordVector<Lanes>*>(words);
}

#if defined(__x86_64__)
#define SYNAPSE_FOR_16_LANES gnu::target("avx512f,avx512bw,avx512dq,avx512vl")
#define SYNAPSE_FOR_8_LANES gnu::target("avx2")
inline int host_lanes() {
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) return 16;
  return __builtin_cpu_supports("avx2") ? 8 : 4;
}
#else
#define SYNAPSE_FOR_16_LANES
#define SYNAPSE_FOR_8_LANES
inline int host_lanes() { return 4; }
#endif

/// The words of a vector: 4, 8 or 16. A test lowers it between runs, to try the other loops.
inline int vector_lanes = host_lanes();

// All that `work` calls is inlined, so that it is compiled for the target.
template <typename Work>
[[SYNAPSE_FOR_16_LANES, gnu::flatten, gnu::noinline]] void with_16_lanes(Work work) {
  work(std::integral_constant<int, 16>());
}
template <typename Work>
[[SYNAPSE_FOR_8_LANES, gnu::flatten, gnu::noinline]] void with_8_lanes(Work work) {
  work(std::integral_constant<int, 8>());
}
template <typename Work>
[[gnu::flatten, gnu::noinline]] void with_4_lanes(Work work) {
  work(std::integral_constant<int, 4>());
}

/// Calls `work` with the number of lanes as a constant.
template <typename Work>
void with_vectors(Work work, int lanes = vector_lanes) {
  if (lanes == 16) return with_16_lanes(work);
  return lanes == 8 ? with_8_lanes(work) : with_4_lanes(work);
}

/// Calls `visit` with the element as a constant.
template <typename Visit>
void with_element(arch::Element element, Visit visit) {
  boost::mp11::mp_with_index<1 << arch::kElementBits>(
      static_cast<std::size_t>(element), [&](auto code) {
        visit(std::integral_constant<arch::Element, static_cast<arch::Element>(code())>());
      });
}

/// Lines of words, a pitch apart.
template <typename Word>
struct Lines {
  Word* first = nullptr;
  std::ptrdiff_t pitch = 0;

  Word* operator[](std::ptrdiff_t line) const { return first + line * pitch; }
};

/// `width` is a power of two.
void copy_lines(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width);
/// The same, from or to every other word of lines that are twice as wide: the odd or the even ones.
void take_alternate(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width,
                    int parity);
void put_alternate(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width,
                   int parity);
/// Word `j` of line `i` becomes word `i` of line `j`.
void transpose(Lines<std::uint32_t> to, Lines<const std::uint32_t> from, int lines, int width);
/// The same, from lines that are anywhere, for their words from `begin` up to `end`.
void transpose(Lines<std::uint32_t> to, const std::uint32_t* const* from, int lines, int begin,
               int end);

}  // namespace synapse::sim::model
