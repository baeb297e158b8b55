#include "sim/systemc/machine/scratchpad.h"

#include <algorithm>
#include <bit>
#include <type_traits>

#include "sim/systemc/machine/vectors.h"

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

/// Words of a stripe that are the same part of evenly spaced cells.
struct CellRun {
  std::uint32_t first = 0;  ///< In the stripe.
  std::uint32_t count = 0;
  std::uint32_t* cells = nullptr;
  std::ptrdiff_t step = 0;
  int byte = 0;

  template <typename Visit>
  void for_each(Visit visit) const {
    // The usual steps are constants, so that their loops run in vectors.
    const auto walk = [first = first, count = count, cells = cells, &visit](auto by) {
      for (std::ptrdiff_t i = 0; i < count; ++i) visit(first + i, cells[i * by]);
    };
    step == 1 ? walk(std::integral_constant<int, 1>()) : walk(step);
  }
};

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
  if ((!writes && !other.writes) || (banks & other.banks).none()) return false;
  if (first_row() > other.last_row() || other.first_row() > last_row()) return false;
  // The two halves of a double buffer often share a row.
  return group != other.group || (first <= other.last && other.first <= last);
}

BankLayout BankLayout::by_rows(const arch::Architecture& arch) {
  BankLayout layout(arch);
  layout.pitch_ = 1;
  layout.row_pitch_ = layout.banks_;
  return layout;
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

template <typename Copy>
std::uint32_t Scratchpad::copy_rows(const Stripe& stripe, Copy copy) const {
  const int banks = 1 << stripe.group.log2_size;
  if (stripe.stride < 1 || stripe.stride > std::min(2, banks)) return 0;
  const int width = banks / stripe.stride;
  const std::uint32_t rows = stripe.count / width;
  const std::uint32_t parity = stripe.address % stripe.stride;
  const Cell corner = layout_.locate(stripe.group, stripe.address - parity);
  if (layout_.pitch() != 1 || stripe.group.element != arch::Element::Word || rows == 0 ||
      stripe.address % banks != parity || std::uint64_t{corner.row} + rows > layout_.rows() ||
      corner.bank + banks > layout_.banks()) {
    return 0;
  }
  copy(Lines<std::uint32_t>{&at(corner), static_cast<std::ptrdiff_t>(layout_.row_pitch())},
       static_cast<int>(rows), width, static_cast<int>(parity));
  return rows * width;
}

template <typename Visit>
void Scratchpad::for_each_run(const Stripe& stripe, std::uint32_t done, Visit visit) const {
  const auto [group, first, stride, count] = stripe;
  const int shift = group.row_shift();
  const std::int64_t end = std::int64_t{layout_.rows()} << shift;
  const std::int64_t last = last_address(stripe);
  if (first < end && last >= 0 && last < end && stride % (1 << shift) == 0) {
    const Cell cell = layout_.locate(group, first + done * stride);
    const auto step = static_cast<std::ptrdiff_t>(layout_.row_pitch()) * (stride >> shift);
    return visit(CellRun{done, count - done, &at(cell), step, cell.byte});
  }
  const std::uint32_t size = 1U << group.log2_size;
  const auto step = static_cast<std::ptrdiff_t>(layout_.pitch()) * stride;
  while (done < count) {
    const std::uint32_t address = first + done * stride;
    const Cell cell = layout_.locate(group, address);
    const std::uint32_t room =
        std::min<std::uint32_t>(size - address % size, layout_.banks() - cell.bank);
    const std::uint32_t in_row = std::min(count - done, stride > 0 ? (room - 1) / stride + 1 : 1);
    if (cell.row < layout_.rows()) visit(CellRun{done, in_row, &at(cell), step, cell.byte});
    done += in_row;
  }
}

void Scratchpad::read(const Stripe& stripe, std::uint32_t* values) const {
  const std::uint32_t done =
      copy_rows(stripe, [&](Lines<std::uint32_t> cells, int rows, int width, int parity) {
        if (stripe.stride == 1)
          return copy_lines({values, width}, {cells.first, cells.pitch}, rows, width);
        take_alternate({values, width}, {cells.first, cells.pitch}, rows, width, parity);
      });
  if (done == stripe.count) return;
  std::uint32_t written = done;
  with_element(stripe.group.element, [&](auto element) {
    for_each_run(stripe, done, [&](const CellRun& run) {
      if (written != run.first) std::fill(values + written, values + run.first, 0);
      written = run.first + run.count;
      run.for_each([=, shift = 8 * run.byte](auto i, std::uint32_t cell) {
        values[i] = widened(element, cell >> shift);
      });
    });
  });
  std::fill(values + written, values + stripe.count, 0);
}

void Scratchpad::write(const Stripe& stripe, const std::uint32_t* values, Update update,
                       const std::uint32_t* enables) {
  if (update != Update::Overwrite || enables != nullptr)
    return write_each(stripe, values, update, enables);
  const std::uint32_t done =
      copy_rows(stripe, [&](Lines<std::uint32_t> cells, int rows, int width, int parity) {
        if (stripe.stride == 1) return copy_lines(cells, {values, width}, rows, width);
        put_alternate(cells, {values, width}, rows, width, parity);
      });
  if (done == stripe.count) return;
  with_element(stripe.group.element, [&](auto element) {
    for_each_run(stripe, done, [&](const CellRun& run) {
      const int shift = byte_size(element) == 4 ? 0 : 8 * run.byte;
      const std::uint32_t bits = bits_of(element, 0) << shift;
      run.for_each([=](auto i, std::uint32_t& cell) {
        cell = (cell & ~bits) | (narrowed(element, values[i]) << shift & bits);
      });
    });
  });
}

void Scratchpad::gather(const Stripe& stripe, const std::uint32_t* indices,
                        std::uint32_t* values) const {
  const Scratchpad view = *this;  // A copy, which no store can alias.
  const auto [group, address, stride, count] = stripe;
  for (std::uint32_t i = 0; i < count; ++i)
    values[i] =
        view.read(view.layout_.locate(group, address + i * stride + indices[i]), group.element);
}

void Scratchpad::scatter(const Stripe& stripe, const std::uint32_t* indices,
                         const std::uint32_t* values, Update update, const std::uint32_t* enables) {
  Scratchpad view = *this;
  const auto [group, address, stride, count] = stripe;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (enables != nullptr && enables[i] == 0) continue;
    const Cell cell = view.layout_.locate(group, address + i * stride + indices[i]);
    view.write(cell, group.element,
               updated(update, group.element, view.read(cell, group.element), values[i]));
  }
}

void Scratchpad::write_each(const Stripe& stripe, const std::uint32_t* values, Update update,
                            const std::uint32_t* enables) {
  const arch::Element element = stripe.group.element;
  for_each_run(stripe, 0, [&](const CellRun& run) {
    if (element == arch::Element::Word && enables == nullptr)
      return run.for_each(
          [=](auto i, std::uint32_t& cell) { cell = updated(update, cell, values[i]); });
    const int shift = 8 * run.byte;
    const std::uint32_t bits = bits_of(element, run.byte);
    run.for_each([=](auto i, std::uint32_t& cell) {
      if (enables != nullptr && enables[i] == 0) return;
      const std::uint32_t value =
          updated(update, element, widened(element, cell >> shift), values[i]);
      cell = (cell & ~bits) | (narrowed(element, value) << shift & bits);
    });
  });
}

}  // namespace synapse::sim::model
