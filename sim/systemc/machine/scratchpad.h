#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <limits>
#include <span>

#include "arch/control.h"
#include "sim/systemc/array/units.h"
#include "sim/systemc/machine/elements.h"
#include "sim/systemc/probe.h"

namespace synapse::sim::model {

/// `count` addresses in a group, `stride` apart.
struct Stripe {
  arch::BankGroup group;
  std::uint32_t address = 0;
  std::int32_t stride = 0;
  std::uint32_t count = 0;
};

/// A bound on the cells that a stream or a transfer touches: some banks, and a range of addresses.
struct Footprint {
  arch::BankGroup group;
  bool writes = false;
  std::bitset<arch::kMaxBanks> banks;
  std::uint32_t first = std::numeric_limits<std::uint32_t>::max();
  std::uint32_t last = 0;

  std::uint32_t first_row() const { return first >> group.row_shift(); }
  std::uint32_t last_row() const { return last >> group.row_shift(); }
  /// Covers the addresses from `low` to `high`, or all if they wrap.
  void cover_addresses(std::int64_t low, std::int64_t high);
  /// Whether the order of the two could matter.
  bool races(const Footprint& other) const;
};

class BankLayout {
 public:
  /// Each bank is contiguous. The gap keeps equal rows of the banks out of one cache set.
  explicit BankLayout(const arch::Architecture& arch)
      : banks_(arch.banks()), rows_(arch.bank_rows()), pitch_(rows_ + 16) {}
  /// A row's banks are side by side, as the DMA fills them.
  static BankLayout by_rows(const arch::Architecture& arch);

  int banks() const { return banks_; }
  std::uint32_t rows() const { return rows_; }
  /// From a cell to that of the next bank, and to that of the next row.
  std::size_t pitch() const { return pitch_; }
  std::size_t row_pitch() const { return row_pitch_; }
  std::size_t cells() const { return std::max(banks_ * pitch(), rows_ * row_pitch()); }

  /// The group that the hardware makes of any two numbers.
  arch::BankGroup group(std::uint32_t first, std::uint32_t log2_size) const;
  Cell locate(const arch::BankGroup& group, std::uint32_t address) const {
    const std::uint32_t offset = address & ((1U << group.log2_size) - 1);
    const auto bank = static_cast<int>((group.first + offset) & (banks_ - 1));
    if (group.element == arch::Element::Word) return {bank, address >> group.log2_size};
    const std::uint32_t part = group.part.value_or(address >> group.log2_size);
    return {bank, address >> group.row_shift(),
            static_cast<int>(part * byte_size(group.element) % sizeof(std::uint32_t))};
  }
  void cover(Footprint& footprint, const Stripe& stripe) const;
  void cover_banks(Footprint& footprint) const;

 private:
  int banks_;
  std::uint32_t rows_;
  std::uint32_t pitch_;
  std::uint32_t row_pitch_ = 1;
};

enum class Update : std::uint8_t { Overwrite, AddInt, AddFloat };

/// A view of the banks' cells.
class Scratchpad {
 public:
  Scratchpad(BankLayout layout, std::uint32_t* cells) : layout_(layout), cells_(cells) {}

  const BankLayout& layout() const { return layout_; }
  std::uint32_t read(Cell cell) const { return cell.row < layout_.rows() ? at(cell) : 0; }
  void write(Cell cell, std::uint32_t value) {
    if (cell.row < layout_.rows()) at(cell) = value;
  }
  /// These two, and those for a stripe, take and give an element as a tile's word.
  std::uint32_t read(Cell cell, arch::Element element) const {
    if (element == arch::Element::Word) return read(cell);
    return widened(element, read(cell) >> 8 * cell.byte);
  }
  void write(Cell cell, arch::Element element, std::uint32_t value) {
    if (element == arch::Element::Word) return write(cell, value);
    const std::uint32_t bits = bits_of(element, cell.byte);
    write(cell, (read(cell) & ~bits) | (narrowed(element, value) << 8 * cell.byte & bits));
  }

  void read(const Stripe& stripe, std::uint32_t* values) const;
  /// In order. With `enables`, it skips each word whose entry there is 0.
  void write(const Stripe& stripe, const std::uint32_t* values, Update update = Update::Overwrite,
             const std::uint32_t* enables = nullptr);

  /// The same two, with each address moved on by its index.
  void gather(const Stripe& stripe, const std::uint32_t* indices, std::uint32_t* values) const;
  void scatter(const Stripe& stripe, const std::uint32_t* indices, const std::uint32_t* values,
               Update update, const std::uint32_t* enables);

 private:
  std::uint32_t& at(Cell cell) const {
    return cells_[cell.row * layout_.row_pitch() + cell.bank * layout_.pitch()];
  }
  void write_each(const Stripe& stripe, const std::uint32_t* values, Update update,
                  const std::uint32_t* enables);
  /// Moves the whole rows at the start of a stripe with a stride of 1 or 2, and returns how many
  /// words.
  template <typename Copy>
  std::uint32_t copy_rows(const Stripe& stripe, Copy copy) const;
  /// Visits, in order, the runs of evenly spaced cells that exist, after the first `done` words.
  template <typename Visit>
  void for_each_run(const Stripe& stripe, std::uint32_t done, Visit visit) const;

  BankLayout layout_;
  std::uint32_t* cells_;
};

inline std::uint32_t updated(Update update, std::uint32_t old, std::uint32_t value) {
  if (update == Update::Overwrite) return value;
  return update == Update::AddInt ? old + value : float_result(as_float(old) + as_float(value));
}

/// A sum of narrow elements adds their bits as integers, whatever they stand for.
inline std::uint32_t updated(Update update, arch::Element element, std::uint32_t old,
                             std::uint32_t value) {
  if (update != Update::AddInt || element == arch::Element::Word)
    return updated(update, old, value);
  return widened(element, narrowed(element, old) + narrowed(element, value));
}

}  // namespace synapse::sim::model
