#include "compiler/frontend/mlir/tosa/window.h"

namespace synapse::frontend::tosa {

Window::Window(Operator& op, Tensor input, Terms kernel)
    : input_(std::move(input)),
      kernel_(std::move(kernel)),
      padding_(op.integers("pad", 0)),
      strides_(op.integers("stride", 1)),
      dilations_(op.operation()->hasAttr("dilation")
                     ? op.integers("dilation", 1)
                     : std::vector<std::int64_t>(kernel_.size(), 1)),
      places_{input_.shape[0]} {
  for (std::size_t i = 0; i < kernel_.size(); ++i) {
    const Term padded = input_.shape[i + 1] + (padding_[2 * i] + padding_[2 * i + 1]);
    const Term span = (kernel_[i] - 1) * dilations_[i] + 1;
    op.require(padded >= span, "the kernel must fit in the padded input");
    places_.push_back((padded - span) / strides_[i] + 1);
  }
}

Tensor Window::padded_input(Term border) const {
  std::vector<std::int64_t> padding(2 * input_.rank());
  llvm::copy(padding_, padding.begin() + 2);
  return pad(input_, padding, border);
}

Terms Window::locate(const Terms& place, llvm::ArrayRef<Term> offsets, Term channel) const {
  Terms at = {place[0]};
  for (std::size_t i = 0; i < kernel_.size(); ++i) {
    at.push_back(place[i + 1] * strides_[i] + offsets[i] * dilations_[i]);
  }
  at.push_back(channel);
  return at;
}

Term Window::covered(const Terms& place) const {
  Term count = place[0].like(1);
  for (std::size_t i = 0; i < kernel_.size(); ++i) {
    const Term first = place[i + 1] * strides_[i] - padding_[2 * i];
    Term length = kernel_[i];
    if (padding_[2 * i] > 0) length = length + first.min(0);
    if (padding_[2 * i + 1] > 0)
      length = length - (first + kernel_[i] - input_.shape[i + 1]).max(0);
    count = count * length;
  }
  return count;
}

Terms joined(std::initializer_list<Terms> lists) {
  Terms all;
  for (const Terms& list : lists) llvm::append_range(all, list);
  return all;
}

}  // namespace synapse::frontend::tosa
