#pragma once

#include "compiler/frontend/mlir/tosa/operator.h"

namespace synapse::frontend::tosa {

/// The window of a convolution or a pool, which slides over the dimensions between an input's
/// batch and its channels.
class Window {
 public:
  /// Reads `pad`, `stride` and, where the operator has it, `dilation`.
  Window(Operator& op, Tensor input, Terms kernel);

  /// The batch, and then the window's places along each dimension. A stride's remainder is dropped.
  const Terms& places() const { return places_; }
  const Terms& kernel() const { return kernel_; }
  Tensor padded_input(Term border) const;
  /// The subscripts in the padded input. `place` starts with one of `places()`.
  Terms locate(const Terms& place, llvm::ArrayRef<Term> offsets, Term channel) const;
  /// How many elements of an undilated window are not padding.
  Term covered(const Terms& place) const;

 private:
  Tensor input_;
  Terms kernel_;
  std::vector<std::int64_t> padding_;
  std::vector<std::int64_t> strides_;
  std::vector<std::int64_t> dilations_;
  Terms places_;
};

Terms joined(std::initializer_list<Terms> lists);

}  // namespace synapse::frontend::tosa
