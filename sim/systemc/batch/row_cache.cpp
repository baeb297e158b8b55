#include "sim/systemc/batch/row_cache.h"

#include <algorithm>
#include <cstdlib>

#include "sim/systemc/batch/kernels.h"

namespace synapse::sim::model {
namespace {

constexpr std::uint64_t kMostCachedWords = 1 << 14;

/// After how many rows the addresses repeat, or 0.
std::uint64_t rows_until_repeat(const arch::LoopFunction& address, const Launch& launch,
                                int inner_level) {
  std::uint64_t rows = 1;
  for (int level = inner_level + 1; level < arch::kLoopLevels; ++level) {
    if (launch.extents[level] <= 1) continue;
    if (address.strides[level] == 0) return rows;
    rows = capped_product(rows, launch.extents[level]);
  }
  return 0;
}

}  // namespace

void RowCache::start(const Stream& stream, const Launch& launch, bool alone) {
  const LoopNest nest(launch);
  const arch::LoopFunction& address = stream.descriptor.address;
  const std::uint64_t rows = rows_until_repeat(address, launch, nest.inner_level());
  const std::int64_t stride = std::abs(std::int64_t{address.strides[nest.inner_level()]});
  length_ = nest.length();
  // A cell that is written must have only one copy, and that holds whole words.
  const bool coherent =
      !stream.stores() || (rows == 1 && stride != 0 && stride * length_ < 1U << 31 &&
                           stream.descriptor.banks.element == arch::Element::Word);
  const bool fits = !nest.sloped() && capped_product(rows, length_) <= kMostCachedWords;
  lines_.assign(alone && coherent && fits ? rows : 0, {});
  words_.resize(std::max(words_.size(), lines_.size() * length_));
  written_.count = 0;
}

RowCache::Line RowCache::line_of(const StreamSpan& span) {
  return {span.stripe.address - span.in_row * span.stripe.stride, span.in_row,
          span.in_row + span.stripe.count};
}

void RowCache::read(const Scratchpad& scratchpad, const StreamSpan& span, std::uint32_t* values) {
  if (lines_.empty()) return scratchpad.read(span.stripe, values);
  const std::uint32_t number = span.row % static_cast<std::uint32_t>(lines_.size());
  std::uint32_t* const words = &words_[number * length_ + span.in_row];
  Line& line = lines_[number];
  if (const Line wanted = line_of(span); !line.has(wanted)) {
    scratchpad.read(span.stripe, words);
    line = {wanted.address, line.leads_to(wanted) ? line.begin : wanted.begin, wanted.end};
  }
  std::copy_n(words, span.stripe.count, values);
}

void RowCache::write(Scratchpad& scratchpad, const StreamSpan& span, const std::uint32_t* values) {
  if (lines_.empty()) return scratchpad.write(span.stripe, values, span.update);
  std::uint32_t* const words = &words_[span.in_row];
  Line& line = lines_.front();
  if (const Line wanted = line_of(span); !line.has(wanted)) {
    if (written_.count != 0 && line.leads_to(wanted)) {
      line.end = wanted.end;
      written_.count += span.stripe.count;
    } else {
      flush(scratchpad);
      line = wanted;
      written_ = span.stripe;
    }
    if (span.update != Update::Overwrite) scratchpad.read(span.stripe, words);
  }
  if (span.update == Update::Overwrite) {
    std::copy_n(values, span.stripe.count, words);
  } else {
    accumulate(span.update == Update::AddFloat, words, values, span.stripe.count);
  }
}

void RowCache::flush(Scratchpad& scratchpad) {
  if (written_.count != 0) scratchpad.write(written_, &words_[lines_.front().begin]);
}

}  // namespace synapse::sim::model
