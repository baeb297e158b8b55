#include "driver/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "driver/evaluation.h"
#include "driver/footprint.h"
#include "driver/latitude.h"

namespace synapse::driver {
namespace {

std::string element_text(const ir::TensorView& view, std::int64_t offset, bool is_unsigned) {
  if (is_unsigned) return fmt::format("{:.0f}", element(view, offset, true));
  if (is_narrow_float(view.type))
    return fmt::format("{}", static_cast<float>(element(view, offset)));
  return with_element_type(view.type, [&](auto zero) {
    return fmt::format("{}", static_cast<decltype(zero)>(element(view, offset)));
  });
}

template <typename T>
std::span<T> elements_as(const ir::TensorView& view) {
  return {reinterpret_cast<T*>(view.data), static_cast<std::size_t>(ir::element_count(view.shape))};
}

/// Bit for bit, but that every NaN is the same.
template <typename T>
bool is_same(T a, T b, bool unsigned_zeros) {
  if constexpr (std::is_floating_point_v<T>) {
    if (a != b) return std::isnan(a) && std::isnan(b);
    return unsigned_zeros || std::signbit(a) == std::signbit(b);
  }
  return a == b;
}

template <typename T>
T unlike(T value) {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_floating_point_v<T>) {
    return std::isnan(value) ? Limits::max() : Limits::quiet_NaN();
  } else {
    return static_cast<T>(value ^ (Limits::is_signed ? Limits::min() : 1));
  }
}

}  // namespace

Expectation::Expectation(const Source& source, std::span<const ir::TensorView> inputs,
                         std::function<void()> poll, std::optional<ir::Latitude> latitude)
    : source_(&source),
      inputs_(inputs),
      poll_(std::move(poll)),
      latitude_(latitude ? std::move(*latitude) : any_order(source.function)),
      expected_(copies_of(inputs)),
      unsigned_zeros_(buffers_with_unsigned_zeros(source.function)) {
  source.function.reference(views_of(expected_), poll_);
}

void Expectation::spoil_outputs(std::span<const ir::TensorView> tensors) {
  const std::vector<Parameter> all = parameters(*source_);
  for (std::size_t tensor = 0; tensor < tensors.size(); ++tensor) {
    if (!all[tensor].written) continue;
    const std::vector<std::uint8_t> overwritten =
        overwritten_elements(source_->function, source_->function.buffers[tensor]);
    with_element_type(tensors[tensor].type, [&]<typename T>(T) {
      const std::span<T> spoilt = elements_as<T>(tensors[tensor]);
      const std::span<T> wanted = elements_as<T>(expected_[tensor].view());
      for (std::size_t at = 0; at < overwritten.size(); ++at) {
        if (overwritten[at] == 0) continue;
        spoilt[at] = unlike(wanted[at]);
        if (!is_narrow_float(tensors[tensor].type)) continue;
        const auto offset = static_cast<std::int64_t>(at);
        set_element(tensors[tensor], offset,
                    std::isnan(element(tensors[tensor], offset)) ? 1 : std::nanl(""));
      }
    });
  }
}

std::vector<Mismatch> Expectation::mismatches(std::size_t tensor, const ir::TensorView& got) {
  std::vector<Mismatch> found;
  const ir::TensorView expected = expected_[tensor].view();
  if (std::ranges::equal(bytes_of(got), bytes_of(expected))) return found;
  const bool unsigned_zeros = unsigned_zeros_.contains(source_->function.buffers[tensor].name);
  Tensor wide_got = widened(got);
  Tensor wide_expected = widened(expected);
  with_element_type(wide_got.type, [&]<typename T>(T) {
    const std::span<T> values = elements_as<T>(wide_got.view());
    const std::span<T> wanted = elements_as<T>(wide_expected.view());
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (is_same(values[at], wanted[at], unsigned_zeros)) continue;
      found.emplace_back(tensor, at, values[at], wanted[at]);
    }
  });
  return found;
}

/// Whether the importer and the reference compute one of the tensor's functions in different ways.
bool Expectation::expands_a_function(std::size_t tensor) {
  const frontend::Function& function = source_->function;
  if (!freed_buffers(function, {.approximated = true}).contains(function.buffers[tensor].name)) {
    return false;
  }
  if (as_imported_.empty()) {
    const auto plainly = [&](int, const ir::Kernel& kernel, auto buffers) {
      ir::Variation({}, ir::Reach::Likely, 0).evaluate(kernel, buffers, poll_);
    };
    as_imported_ = evaluate_parts(function, inputs_, plainly, poll_);
  }
  return !mismatches(tensor, as_imported_[tensor].view()).empty();
}

ir::Variation::Notes Expectation::explain(std::vector<Mismatch>& mismatches, ir::Reach reach) {
  ir::Latitude latitude = latitude_;
  latitude.approximated = true;
  ir::Variation::Notes notes;
  for (int number = 0; number < ir::Variation::kCount && !mismatches.empty(); ++number) {
    ir::Variation variation(latitude, reach, number);
    const auto vary = [&](int, const ir::Kernel& kernel, auto buffers) {
      variation.evaluate(kernel, buffers, poll_);
    };
    std::vector<Tensor> tensors = evaluate_parts(source_->function, inputs_, vary, poll_);
    const std::vector<ir::TensorView> varied = views_of(tensors);
    // A TileArray program may compute from what was displaced.
    notes.compounded |= variation.notes().compounded || source_->function.parts.size() > 1;
    notes.overflowed |= variation.notes().overflowed;
    notes.hides_terms |= variation.notes().hides_terms;
    for (Mismatch& mismatch : mismatches) {
      mismatch.add(element(varied[mismatch.tensor()], mismatch.offset()));
    }
    std::erase_if(mismatches,
                  [&](const Mismatch& left) { return left.is_explained(notes, reach); });
    // Every other variation would move each sum just as far.
    if (!notes.compounded && !notes.overflowed) break;
  }
  return notes;
}

std::vector<std::string> Expectation::lines_for(std::span<const Mismatch> mismatches,
                                                std::span<const ir::TensorView> outputs) {
  std::vector<std::string> lines;
  for (std::size_t tensor = 0; tensor < outputs.size(); ++tensor) {
    const auto first = std::ranges::find(mismatches, tensor, &Mismatch::tensor);
    if (first == mismatches.end()) continue;
    const ir::TensorView& got = outputs[tensor];
    const ir::Buffer& buffer = source_->function.buffers[tensor];
    lines.push_back(fmt::format(
        "{}{} is {}, and the reference has {} ({} of {} elements differ)", buffer.name,
        subscripts(got.shape, first->offset()),
        element_text(got, first->offset(), buffer.is_unsigned),
        element_text(expected_[tensor].view(), first->offset(), buffer.is_unsigned),
        std::ranges::count(mismatches, tensor, &Mismatch::tensor), ir::element_count(got.shape)));
  }
  return lines;
}

Findings Expectation::compare(std::span<const ir::TensorView> outputs, bool tries_worst_case) {
  Findings findings;
  const std::set<std::string> freed = freed_buffers(source_->function, latitude_);
  std::vector<Mismatch> wrong;
  std::vector<Mismatch> unexplained;
  for (std::size_t tensor = 0; tensor < outputs.size(); ++tensor) {
    const std::vector<Mismatch> found = mismatches(tensor, outputs[tensor]);
    for (const Mismatch& mismatch : found) {
      findings.max_error = std::max(findings.max_error, mismatch.error());
    }
    const bool bounded = freed.contains(source_->function.buffers[tensor].name) ||
                         (!found.empty() && expands_a_function(tensor));
    findings.bounded |= bounded;
    std::ranges::copy(found, std::back_inserter(bounded ? unexplained : wrong));
  }
  const ir::Variation::Notes notes = explain(unexplained, ir::Reach::Likely);
  findings.hides_terms = notes.hides_terms || notes.overflowed;
  if (wrong.empty() && tries_worst_case) {
    std::vector<Mismatch> impossible = unexplained;
    explain(impossible, ir::Reach::Worst);
    if (impossible.empty()) findings.unlikely = lines_for(std::exchange(unexplained, {}), outputs);
  }
  std::ranges::copy(unexplained, std::back_inserter(wrong));
  findings.wrong = lines_for(wrong, outputs);
  return findings;
}

Findings Expectation::compare(std::span<const ir::TensorView> outputs) {
  return compare(outputs, true);
}

std::vector<std::string> Expectation::differences(std::span<const ir::TensorView> outputs) {
  return compare(outputs, false).wrong;
}

}  // namespace synapse::driver
