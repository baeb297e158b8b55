#pragma once

#include <cstdint>
#include <vector>

#include "sim/systemc/machine/scratchpad.h"

namespace synapse::sim::model {

/// A copy of a range of a group's addresses, as tiles' words, in an order in which those that are
/// one stride apart are neighbours. Vector code cannot reach them in the banks.
class Mirror {
 public:
  /// An address as a number of strides and a remainder.
  struct Place {
    std::int32_t strides = 0;
    std::int32_t rest = 0;
  };

  /// Whether the copies take less time than they spare so many accesses.
  static bool pays(const Footprint& footprint, std::uint64_t accesses);

  /// The footprint lies inside the scratchpad.
  void fill(const Scratchpad& scratchpad, const Footprint& footprint, std::int32_t stride);
  void write_back(Scratchpad& scratchpad);

  Place place(std::uint32_t address) const {
    const std::uint32_t distance = descends_ ? first_ + count_ - 1 - address : address - first_;
    return {static_cast<std::int32_t>(distance / pace_),
            static_cast<std::int32_t>(distance % pace_)};
  }
  /// What adding this to an address adds to its place.
  Place shift(std::int32_t addresses) const;
  /// A vector's worth of words may be touched past the last.
  std::uint32_t* words(Place place, Place shift) const {
    const std::int32_t rest = place.rest + shift.rest;
    const bool carries = rest >= pace_;
    return words_ + (carries ? rest - pace_ : rest) * pitch_ + place.strides + shift.strides +
           carries;
  }

 private:
  template <typename Visit>
  void for_each_band(Visit visit);

  arch::BankGroup group_;
  std::uint32_t first_ = 0;
  std::uint32_t count_ = 0;
  std::int32_t pace_ = 1;
  bool descends_ = false;
  std::ptrdiff_t pitch_ = 0;  ///< Between two remainders.
  std::vector<std::uint32_t> storage_;
  std::uint32_t* words_ = nullptr;  ///< At the start of a cache line.
};

/// A copy of a range of a group's addresses in their own order: of all, or of every other one, as
/// where the two halves of a double buffer take turns.
class Excerpt {
 public:
  /// It has every `1 << log2_step`th address from the footprint's first.
  void fill(const Scratchpad& scratchpad, const Footprint& footprint, int log2_step);
  void write_back(Scratchpad& scratchpad) const { scratchpad.write(stripe_, words_); }
  /// A vector's worth of words may be touched past the last.
  std::uint32_t* at(std::uint32_t address) const {
    return words_ + ((address - stripe_.address) >> log2_step_);
  }

 private:
  Stripe stripe_;
  int log2_step_ = 0;
  std::vector<std::uint32_t> storage_;
  std::uint32_t* words_ = nullptr;  ///< At the start of a cache line.
};

}  // namespace synapse::sim::model
