#include "driver/check.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "compiler/ir/query.h"
#include "compiler/ir/reference.h"
#include "compiler/tilearray/interpreter.h"
#include "support/error.h"

namespace synapse::driver {
namespace {

/// Evaluates a function part by part, and adds up each part's error bounds.
class BoundsAnalysis {
 public:
  BoundsAnalysis(const frontend::Function& function, std::span<const ir::TensorView> inputs,
                 std::function<void()> poll)
      : function_(&function),
        poll_(std::move(poll)),
        tensors_(copies_of(inputs)),
        bounds_(function.buffers.size()) {
    for (const ir::Buffer& buffer : std::span(function.buffers).subspan(inputs.size())) {
      tensors_.push_back(zeros(buffer.type, ir::static_shape(buffer)));
      std::ranges::copy(buffer.contents, tensors_.back().bytes.begin());
    }
  }

  ir::ErrorBounds run() && {
    for (const frontend::Part& part : function_->parts) {
      std::visit([&](const auto& program) { evaluate(program); }, part);
    }
    return std::move(bounds_);
  }

 private:
  std::size_t position(const std::string& name) const {
    return std::ranges::find(function_->buffers, name, &ir::Buffer::name) -
           function_->buffers.begin();
  }

  void evaluate(const ir::Kernel& kernel) {
    std::vector<ir::TensorView> views;
    for (const ir::Buffer& buffer : kernel.buffers) {
      views.push_back(tensors_.at(position(buffer.name)).view());
    }
    const ir::ErrorBounds bounds = ir::evaluate_with_bounds(kernel, views, {.poll = poll_});
    for (std::size_t buffer = 0; buffer < bounds.size(); ++buffer) {
      std::vector<double>& total = bounds_[position(kernel.buffers[buffer].name)];
      total.resize(std::max(total.size(), bounds[buffer].size()));
      for (std::size_t at = 0; at < bounds[buffer].size(); ++at) total[at] += bounds[buffer][at];
    }
  }

  /// A TileArray program fixes the order of its sums, and so adds no error.
  void evaluate(const mapper::Mapped& mapped) {
    std::vector<ir::TensorView> views;
    for (const tilearray::Tensor& tensor : mapped.program.tensors) {
      views.push_back({tensor.type, tensor.shape, tensors_.at(position(tensor.name)).bytes.data()});
    }
    tilearray::interpret(mapped.program, views, poll_);
  }

  const frontend::Function* function_;
  std::function<void()> poll_;
  std::vector<Tensor> tensors_;
  ir::ErrorBounds bounds_;
};

std::string to_string(const ir::TensorView& view, std::int64_t offset) {
  return with_element_type(view.type, [&](auto zero) {
    return fmt::format("{}", static_cast<decltype(zero)>(element(view, offset)));
  });
}

}  // namespace

Expectation::Expectation(const Source& source, std::span<const ir::TensorView> inputs,
                         std::function<void()> poll)
    : source_(&source), inputs_(inputs), poll_(std::move(poll)), expected_(copies_of(inputs)) {
  source.function.reference(views_of(expected_), poll_);
}

double Expectation::bound(std::size_t tensor, std::int64_t offset) {
  if (bounds_.empty()) bounds_ = BoundsAnalysis(source_->function, inputs_, poll_).run();
  return bounds_[tensor].empty() ? 0 : bounds_[tensor][offset];
}

std::vector<std::string> Expectation::differences(std::span<const ir::TensorView> outputs) {
  std::vector<std::string> lines;
  for (std::size_t tensor = 0; tensor < outputs.size(); ++tensor) {
    const ir::TensorView& got = outputs[tensor];
    const ir::TensorView wanted = expected_[tensor].view();
    if (std::ranges::equal(bytes_of(got), bytes_of(wanted))) continue;

    const std::int64_t count = ir::element_count(got.shape);
    std::int64_t wrong = 0;
    std::int64_t first = 0;
    for (std::int64_t at = 0; at < count; ++at) {
      const long double a = element(got, at);
      const long double b = element(wanted, at);
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      if (std::abs(a - b) <= bound(tensor, at)) continue;
      if (wrong++ == 0) first = at;
    }
    if (wrong == 0) continue;
    lines.push_back(fmt::format("{}{} is {}, and the reference has {} ({} of {} elements differ)",
                                source_->function.buffers[tensor].name,
                                subscripts(got.shape, first), to_string(got, first),
                                to_string(wanted, first), wrong, count));
  }
  return lines;
}

}  // namespace synapse::driver
