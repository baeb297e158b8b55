#include "sim/systemc/machine/scratchpad.h"

#include <algorithm>
#include <bit>
#include <cstring>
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

using Quad [[gnu::vector_size(16)]] = std::uint32_t;

/// Copies a square of four lines of four words.
void transpose_square(const std::uint32_t* from, std::size_t from_pitch, std::uint32_t* to,
                      std::size_t to_pitch) {
  Quad lines[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&lines[i], from + i * from_pitch, sizeof(Quad));
  const Quad low01 = __builtin_shufflevector(lines[0], lines[1], 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(lines[0], lines[1], 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(lines[2], lines[3], 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(lines[2], lines[3], 2, 6, 3, 7);
  lines[0] = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  lines[1] = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  lines[2] = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  lines[3] = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
  for (int i = 0; i < 4; ++i) std::memcpy(to + i * to_pitch, &lines[i], sizeof(Quad));
}

/// Visits the words from `begin` up to `end` of a stripe that stays in one bank.
template <typename Visit>
void visit_bank(std::uint32_t* cell, std::ptrdiff_t step, std::size_t begin, std::size_t end,
                Visit visit) {
  std::size_t i = begin;
  if (step == 1) {
    for (; i < end; ++i) visit(i, cell[i - begin]);
  }
  for (; i + 8 <= end; i += 8, cell += 8 * step) {
    for (int ahead = 0; ahead < 8; ++ahead) visit(i + ahead, cell[ahead * step]);
  }
  for (; i < end; ++i, cell += step) visit(i, *cell);
}

}  // namespace

void Footprint::cover_addresses(std::int64_t low, std::int64_t high) {
  constexpr std::int64_t kLastAddress = std::numeric_limits<std::uint32_t>::max();
  if (low < 0 || high > kLastAddress) {
    low = 0;
    high = kLastAddress;
  }
  first = std::min<std::uint32_t>(first, low);
  last = std::max<std::uint32_t>(last, high);
}

bool Footprint::races(const Footprint& other) const {
  if (!writes && !other.writes) return false;
  // The two halves of a double buffer often share a row.
  const bool overlap = group == other.group
                           ? first <= other.last && other.first <= last
                           : first_row() <= other.last_row() && other.first_row() <= last_row();
  return overlap && (banks & other.banks).any();
}

arch::BankGroup BankLayout::group(std::uint32_t first, std::uint32_t log2_size) const {
  const std::uint32_t all = std::countr_zero(static_cast<unsigned>(banks_));
  return {static_cast<int>(first % banks_), static_cast<int>(std::min(log2_size, all))};
}

void BankLayout::cover(Footprint& footprint, const Stripe& stripe) const {
  const auto [low, high] = std::minmax({std::int64_t{stripe.address}, last_address(stripe)});
  footprint.cover_addresses(low, high);
  const std::uint32_t distinct = std::min(stripe.count, bank_period(stripe));
  for (std::uint32_t i = 0; i < distinct; ++i) {
    footprint.banks[locate(stripe.group, stripe.address + i * stripe.stride).bank] = true;
  }
}

void BankLayout::cover_banks(Footprint& footprint) const {
  for (std::uint32_t i = 0; i < 1U << footprint.group.log2_size; ++i) {
    footprint.banks[locate(footprint.group, i).bank] = true;
  }
}

template <typename Word>
std::uint32_t Scratchpad::transpose_front(const Stripe& stripe, Word* values) const {
  const std::size_t banks = std::size_t{1} << stripe.group.log2_size;
  const std::size_t rows = (stripe.count >> stripe.group.log2_size) & ~3U;
  const Cell corner = layout_.locate(stripe.group, stripe.address);
  if (banks < 4 || (stripe.address & (banks - 1)) != 0 || corner.row + rows > layout_.rows() ||
      corner.bank + banks > static_cast<std::size_t>(layout_.banks())) {
    return 0;
  }
  const std::size_t pitch = layout_.pitch();
  std::uint32_t* const cells = &at(corner);
  for (std::size_t row = 0; row < rows; row += 4) {
    for (std::size_t bank = 0; bank < banks; bank += 4) {
      if constexpr (std::is_const_v<Word>) {
        transpose_square(values + row * banks + bank, banks, cells + bank * pitch + row, pitch);
      } else {
        transpose_square(cells + bank * pitch + row, pitch, values + row * banks + bank, banks);
      }
    }
  }
  return rows * banks;
}

template <typename Visit>
void Scratchpad::for_each_cell(const Stripe& stripe, std::uint32_t done, Visit visit) const {
  // Copies, which no store to a cell can alias.
  const BankLayout layout = layout_;
  const auto [group, first, stride, count] = stripe;
  std::uint32_t* const cells = cells_;

  const std::int64_t end = std::int64_t{layout.rows()} << group.log2_size;
  const std::int64_t last = last_address(stripe);
  const bool inside = first < end && last >= 0 && last < end;
  const std::ptrdiff_t period = bank_period(stripe);
  if (inside && (period == 1 || count - done >= 4 * period)) {
    // Bank by bank. That keeps the order of the visits to any one cell.
    const std::ptrdiff_t step = stride * period >> group.log2_size;
    for (std::ptrdiff_t phase = done; phase < done + period; ++phase) {
      std::uint32_t* const start = &at(layout.locate(group, first + phase * stride));
      if (period == 1) return visit_bank(start, step, done, count, visit);
      for (std::ptrdiff_t i = phase, row = 0; i < count; i += period, row += step) {
        visit(i, start[row]);
      }
    }
    return;
  }
  for (std::uint32_t i = done, address = first + done * stride; i < count; ++i, address += stride) {
    const Cell cell = layout.locate(group, address);
    std::uint32_t absent = 0;
    visit(i, inside || cell.row < layout.rows() ? cells[cell.bank * layout.pitch() + cell.row]
                                                : absent);
  }
}

void Scratchpad::read(const Stripe& stripe, std::uint32_t* values) const {
  if (stripe.group.element != arch::Element::Word) {
    for (std::uint32_t i = 0; i < stripe.count; ++i)
      values[i] = read(layout_.locate(stripe.group, stripe.address + i * stripe.stride),
                       stripe.group.element);
    return;
  }
  const std::uint32_t done = stripe.stride == 1 ? transpose_front(stripe, values) : 0;
  if (done == stripe.count) return;
  for_each_cell(stripe, done, [values](auto i, std::uint32_t cell) { values[i] = cell; });
}

void Scratchpad::write(const Stripe& stripe, const std::uint32_t* values, Update update,
                       const std::uint32_t* enables) {
  if (const arch::Element element = stripe.group.element; element != arch::Element::Word) {
    for (std::uint32_t i = 0; i < stripe.count; ++i) {
      if (enables != nullptr && enables[i] == 0) continue;
      const Cell cell = layout_.locate(stripe.group, stripe.address + i * stripe.stride);
      write(cell, element, updated(update, element, read(cell, element), values[i]));
    }
  } else if (enables != nullptr) {
    for_each_cell(stripe, 0, [=](auto i, std::uint32_t& cell) {
      if (enables[i] != 0) cell = updated(update, cell, values[i]);
    });
  } else if (update == Update::Overwrite) {
    const std::uint32_t done = stripe.stride == 1 ? transpose_front(stripe, values) : 0;
    if (done == stripe.count) return;
    for_each_cell(stripe, done, [values](auto i, std::uint32_t& cell) { cell = values[i]; });
  } else if (update == Update::AddInt) {
    for_each_cell(stripe, 0, [values](auto i, std::uint32_t& cell) { cell += values[i]; });
  } else {
    for_each_cell(stripe, 0, [values](auto i, std::uint32_t& cell) {
      cell = compute(arch::Opcode::Fadd, cell, values[i], 0);
    });
  }
}

std::uint32_t updated(Update update, std::uint32_t old, std::uint32_t value) {
  if (update == Update::Overwrite) return value;
  return update == Update::AddInt ? old + value : compute(arch::Opcode::Fadd, old, value, 0);
}

std::uint32_t updated(Update update, arch::Element element, std::uint32_t old,
                      std::uint32_t value) {
  if (update != Update::AddInt) return updated(update, old, value);
  return widened(element, narrowed(element, old) + narrowed(element, value));
}

}  // namespace synapse::sim::model
