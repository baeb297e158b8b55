#include "driver/native_check.h"

#include <utility>

#include "driver/check.h"

namespace synapse::driver {
namespace {

Tensor in_type(const ir::TensorView& view, ir::Type type) {
  if (view.type == type) return copy_of(view);
  Tensor wide = zeros(type, view.shape);
  const ir::TensorView to = wide.view();
  for (std::int64_t at = 0, count = ir::element_count(view.shape); at < count; ++at)
    set_element(to, at, element(view, at));
  return wide;
}

}  // namespace

std::vector<std::string> native_faults(const Source& source, std::span<const ir::TensorView> inputs,
                                       const std::function<void()>& poll) {
  if (!source.text || !source.text->run_natively) return {};
  SourceText text = *source.text;
  const Source as_written =
      std::exchange(text.f64_as_f32, false) ? import_source(text, arch::Architecture()) : source;
  std::vector<Tensor> before;
  for (const Parameter& parameter : parameters(as_written))
    before.push_back(in_type(inputs[before.size()], parameter.type));
  const std::vector<ir::TensorView> views = views_of(before);
  Expectation expectation(as_written, views, poll, ir::Latitude{});
  std::vector<Tensor> after = before;
  const std::optional<std::string> failure = text.run_natively(views_of(after));
  std::vector<std::string> lines =
      failure ? std::vector{*failure} : expectation.differences(views_of(after));
  for (std::string& line : lines) line.insert(0, "compiled natively: ");
  return lines;
}

}  // namespace synapse::driver
