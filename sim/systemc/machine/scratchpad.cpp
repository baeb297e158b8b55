#include "sim/systemc/machine/scratchpad.h"

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "sim/systemc/array/units.h"

namespace synapse::sim::model {
namespace {

std::int64_t last_address(const Stripe& stripe) {
  return stripe.address + std::int64_t{stripe.stride} * (stripe.count - 1);
}

/// After how many words a stripe is back in its first bank.
std::uint32_t bank_period(const Stripe& stripe) {
  const int log2_size = stripe.group.log2_size;
  const int shared = std::countr_zero(static_cast<std::uint32_t>(stripe.stride));
  return 1U << (log2_size - std::min(shared, log2_size));
}

using Quad [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = std::uint32_t;

/// Copies a square of four by four words. `from` and `to` give the start of each line.
template <typename From, typename To>
void transpose_square(From from, To to) {
  const auto line = [&](int number) -> Quad { return *reinterpret_cast<const Quad*>(from(number)); };
  const Quad low01 = __builtin_shufflevector(line(0), line(1), 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(line(0), line(1), 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(line(2), line(3), 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(line(2), line(3), 2, 6, 3, 7);
  *reinterpret_cast<Quad*>(to(0)) = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(to(1)) = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  *reinterpret_cast<Quad*>(to(2)) = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(to(3)) = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

}  // namespace

void Footprint::cover_rows(std::int64_t low, std::int64_t high, int log2_size) {
  constexpr std::int64_t kLastAddress = std::numeric_limits<std::uint32_t>::max();
  if (low < 0 || high > kLastAddress) {
    low = 0;
    high = kLastAddress;
  }
  first_row = std::min<std::uint32_t>(first_row, low >> log2_size);
  last_row = std::max<std::uint32_t>(last_row, high >> log2_size);
}

arch::BankGroup BankLayout::group(std::uint32_t first, std::uint32_t log2_size) const {
  const std::uint32_t all = std::countr_zero(static_cast<unsigned>(banks_));
  return {static_cast<int>(first % banks_), static_cast<int>(std::min(log2_size, all))};
}

void BankLayout::cover(Footprint& footprint, const Stripe& stripe) const {
  const auto [low, high] = std::minmax({std::int64_t{stripe.address}, last_address(stripe)});
  footprint.cover_rows(low, high, stripe.group.log2_size);
  const std::uint32_t distinct = std::min(stripe.count, bank_period(stripe));
  for (std::uint32_t i = 0; i < distinct; ++i) {
    footprint.banks[locate(stripe.group, stripe.address + i * stripe.stride).bank] = true;
  }
}

void BankLayout::cover_banks(Footprint& footprint, arch::BankGroup group) const {
  for (std::uint32_t i = 0; i < 1U << group.log2_size; ++i) {
    footprint.banks[locate(group, i).bank] = true;
  }
}

bool Scratchpad::is_inside(const Stripe& stripe) const {
  const std::int64_t end = std::int64_t{layout_.rows()} << stripe.group.log2_size;
  const std::int64_t last = last_address(stripe);
  return stripe.address < end && last >= 0 && last < end;
}

template <typename Word>
void Scratchpad::transpose_front(Stripe& stripe, Word*& values) const {
  const std::size_t banks = std::size_t{1} << stripe.group.log2_size;
  const std::size_t rows = (stripe.count >> stripe.group.log2_size) & ~3U;
  if (stripe.stride != 1 || banks < 4 || rows == 0 || !is_inside(stripe)) return;
  for (std::size_t phase = 0; phase < banks; phase += 4) {
    std::array<std::uint32_t*, 4> starts{};
    for (int i = 0; i < 4; ++i) {
      starts[i] = &at(layout_.locate(stripe.group, stripe.address + phase + i));
    }
    for (std::size_t row = 0; row < rows; row += 4) {
      const auto in_bank = [&](int i) { return starts[i] + row; };
      const auto in_values = [&](int i) { return values + (row + i) * banks + phase; };
      if constexpr (std::is_const_v<Word>) {
        transpose_square(in_values, in_bank);
      } else {
        transpose_square(in_bank, in_values);
      }
    }
  }
  stripe.address += rows * banks;
  stripe.count -= rows * banks;
  values += rows * banks;
}

template <typename Visit>
void Scratchpad::for_each_cell(const Stripe& stripe, Visit visit) const {
  if (stripe.count == 0) return;
  // Copies, which no store to a cell can alias.
  const BankLayout layout = layout_;
  const auto [group, first, stride, count] = stripe;
  std::uint32_t* const cells = cells_;

  const bool inside = is_inside(stripe);
  const std::ptrdiff_t period = bank_period(stripe);
  if (inside && stride == 1 << group.log2_size) {
    std::uint32_t* const start = &at(layout.locate(group, first));
    for (std::size_t i = 0; i < count; ++i) visit(i, start[i]);
    return;
  }
  if (inside && (period == 1 || count >= 4 * period)) {
    // Bank by bank. That keeps the order of the visits to any one cell.
    const std::ptrdiff_t step = stride * period >> group.log2_size;
    for (std::ptrdiff_t phase = 0; phase < period; ++phase) {
      std::uint32_t* const start = &at(layout.locate(group, first + phase * stride));
#pragma GCC unroll 4
      for (std::ptrdiff_t i = phase, row = 0; i < count; i += period, row += step) {
        visit(i, start[row]);
      }
    }
    return;
  }
  std::uint32_t address = first;
  for (std::uint32_t i = 0; i < count; ++i, address += stride) {
    const Cell cell = layout.locate(group, address);
    std::uint32_t absent = 0;
    visit(i, inside || cell.row < layout.rows() ? cells[cell.bank * layout.pitch() + cell.row]
                                                : absent);
  }
}

void Scratchpad::read(Stripe stripe, std::uint32_t* values) const {
  transpose_front(stripe, values);
  for_each_cell(stripe, [values](auto i, std::uint32_t cell) { values[i] = cell; });
}

void Scratchpad::write(Stripe stripe, const std::uint32_t* values, Update update,
                       const std::uint32_t* enables) {
  if (enables != nullptr) {
    for_each_cell(stripe, [=](auto i, std::uint32_t& cell) {
      if (enables[i] != 0) cell = updated(update, cell, values[i]);
    });
  } else if (update == Update::Overwrite) {
    transpose_front(stripe, values);
    for_each_cell(stripe, [values](auto i, std::uint32_t& cell) { cell = values[i]; });
  } else if (update == Update::AddInt) {
    for_each_cell(stripe, [values](auto i, std::uint32_t& cell) { cell += values[i]; });
  } else {
    for_each_cell(stripe, [values](auto i, std::uint32_t& cell) {
      cell = compute(arch::Opcode::Fadd, cell, values[i], 0);
    });
  }
}

std::uint32_t updated(Update update, std::uint32_t old, std::uint32_t value) {
  if (update == Update::Overwrite) return value;
  return update == Update::AddInt ? old + value : compute(arch::Opcode::Fadd, old, value, 0);
}

}  // namespace synapse::sim::model
