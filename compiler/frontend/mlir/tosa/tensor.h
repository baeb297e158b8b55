#pragma once

#include <mlir/Dialect/Utils/ReshapeOpsUtils.h>
#include <mlir/IR/AffineExpr.h>
#include <mlir/IR/BuiltinTypes.h>

#include "compiler/frontend/mlir/tosa/term.h"

// Whole tensors, and the loops over them, as linalg and tensor operations.
namespace synapse::frontend::tosa {

using Builder = mlir::ImplicitLocOpBuilder;

/// A ranked tensor. Its sizes are terms, so that static and dynamic ones take one path.
struct Tensor {
  Tensor(Builder& maker, mlir::Value ranked);

  std::size_t rank() const { return shape.size(); }
  mlir::RankedTensorType type() const {
    return llvm::cast<mlir::RankedTensorType>(value.getType());
  }
  mlir::Type element() const { return type().getElementType(); }
  Term operator[](const Terms& at) const;
  /// Reads as if leading dimensions, and those of size 1, were repeated to fill `whole`.
  Term broadcast(const Terms& at, const Terms& whole) const;

  Builder* builder;
  mlir::Value value;
  Terms shape;
};

using Tensors = std::vector<Tensor>;

Tensor tabulate(Builder& builder, const Terms& shape,
                llvm::function_ref<Term(const Terms& at)> element);
Tensor uninitialized(Builder& builder, const Terms& shape, mlir::Type element);
Tensor filled(const Terms& shape, Term value);
/// A vector of i32; or, for one value, a tensor of rank 0.
Tensor constant_words(Builder& builder, llvm::ArrayRef<std::int64_t> values);

/// Runs loops of these extents. Each iteration replaces the element of every total that `place`
/// gives, as expressions of the loops' variables, by what `next` makes of the old ones.
Tensors accumulate(const Tensors& totals, const Terms& extents,
                   llvm::ArrayRef<mlir::AffineExpr> place,
                   llvm::function_ref<Terms(const Terms& at, const Terms& old)> next);

/// The variables of the outermost loops.
std::vector<mlir::AffineExpr> loop_variables(Builder& builder, std::size_t count);

/// Makes one dimension of each group.
Tensor collapse(const Tensor& tensor, llvm::ArrayRef<mlir::ReassociationIndices> groups);
Tensor slice(const Tensor& whole, const Terms& offsets, const Terms& sizes);
Tensor insert(const Tensor& whole, const Tensor& piece, const Terms& offsets);
/// `padding` has the elements before and after each dimension, in turn.
Tensor pad(const Tensor& inner, llvm::ArrayRef<std::int64_t> padding, Term value);

}  // namespace synapse::frontend::tosa
