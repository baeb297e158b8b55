#include "compiler/frontend/mlir/tosa/tensor.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

namespace synapse::frontend::tosa {
namespace {

llvm::SmallVector<mlir::Value> values_of(const Terms& terms) {
  return llvm::map_to_vector(terms, [](Term term) { return term.value(); });
}

llvm::SmallVector<mlir::OpFoldResult> folded(const Terms& terms) {
  return mlir::getAsOpFoldResult(values_of(terms));
}

llvm::SmallVector<mlir::OpFoldResult> unit_strides(const Tensor& tensor) {
  return llvm::SmallVector<mlir::OpFoldResult>(tensor.rank(), tensor.builder->getIndexAttr(1));
}

/// The body of a linalg.generic, which is written first, since it decides the result's type.
class LoopBody {
 public:
  LoopBody(Builder& builder, std::size_t depth)
      : builder_(builder), outside_(builder.saveInsertionPoint()) {
    builder.createBlock(&region_);
    for (std::size_t i = 0; i < depth; ++i) {
      at_.emplace_back(builder, builder.create<mlir::linalg::IndexOp>(i));
    }
  }

  const Terms& at() const { return at_; }
  Term argument(mlir::Type type) {
    return {builder_, region_.addArgument(type, builder_.getLoc())};
  }

  void yield(const Terms& results) {
    builder_.create<mlir::linalg::YieldOp>(values_of(results));
    builder_.restoreInsertionPoint(outside_);
  }

  /// Every loop subscripts the inputs, and `place` the outputs.
  Tensors run(mlir::ValueRange inputs, mlir::ValueRange outputs,
              llvm::ArrayRef<mlir::AffineExpr> place) {
    const std::size_t depth = at_.size();
    llvm::SmallVector<mlir::AffineMap> maps(inputs.size(), builder_.getMultiDimIdentityMap(depth));
    maps.append(outputs.size(), mlir::AffineMap::get(depth, 0, place, builder_.getContext()));
    llvm::SmallVector<mlir::utils::IteratorType> kinds;
    for (const mlir::AffineExpr variable : loop_variables(builder_, depth)) {
      kinds.push_back(llvm::is_contained(place, variable) ? mlir::utils::IteratorType::parallel
                                                          : mlir::utils::IteratorType::reduction);
    }
    auto loops =
        builder_.create<mlir::linalg::GenericOp>(outputs.getTypes(), inputs, outputs, maps, kinds);
    loops.getRegion().takeBody(region_);
    Tensors results;
    for (const mlir::Value result : loops.getResults()) results.emplace_back(builder_, result);
    return results;
  }

 private:
  Builder& builder_;
  mlir::OpBuilder::InsertPoint outside_;
  mlir::Region region_;
  Terms at_;
};

}  // namespace

Tensor::Tensor(Builder& maker, mlir::Value ranked) : builder(&maker), value(ranked) {
  for (std::int64_t i = 0; i < type().getRank(); ++i) {
    shape.emplace_back(maker, maker.createOrFold<mlir::tensor::DimOp>(value, i));
  }
}

Term Tensor::operator[](const Terms& at) const {
  return {*builder, builder->create<mlir::tensor::ExtractOp>(value, values_of(at))};
}

Term Tensor::broadcast(const Terms& at, const Terms& whole) const {
  Terms own;
  for (const auto [size, full, index] : llvm::zip(shape, llvm::ArrayRef(whole).take_back(rank()),
                                                  llvm::ArrayRef(at).take_back(rank()))) {
    own.push_back(size.equals(full).select(index, index.like(0)));
  }
  return (*this)[own];
}

Tensor uninitialized(Builder& builder, const Terms& shape, mlir::Type element) {
  return {builder, builder.create<mlir::tensor::EmptyOp>(folded(shape), element)};
}

Tensor tabulate(Builder& builder, const Terms& shape,
                llvm::function_ref<Term(const Terms& at)> element) {
  LoopBody body(builder, shape.size());
  const Term value = element(body.at());
  body.argument(value.type());
  body.yield({value});
  const Tensor result = uninitialized(builder, shape, value.type());
  return body.run({}, result.value, loop_variables(builder, shape.size())).front();
}

Tensor filled(const Terms& shape, Term value) {
  return tabulate(value.builder(), shape, [&](const Terms&) { return value; });
}

Tensor constant_words(Builder& builder, llvm::ArrayRef<std::int64_t> values) {
  const llvm::SmallVector<std::int32_t> words(values.begin(), values.end());
  mlir::DenseElementsAttr elements = builder.getI32TensorAttr(words);
  if (words.size() == 1) {
    elements = elements.reshape(mlir::RankedTensorType::get({}, builder.getI32Type()));
  }
  return {builder, builder.create<mlir::arith::ConstantOp>(elements)};
}

Tensors accumulate(const Tensors& totals, const Terms& extents,
                   llvm::ArrayRef<mlir::AffineExpr> place,
                   llvm::function_ref<Terms(const Terms& at, const Terms& old)> next) {
  Builder& builder = *totals.front().builder;
  // Linalg takes its loops from its operands' shapes. Nothing reads this one, so it is never
  // stored.
  const Tensor domain = uninitialized(builder, extents, builder.getI1Type());
  LoopBody body(builder, extents.size());
  body.argument(domain.element());
  Terms old;
  llvm::SmallVector<mlir::Value> outputs;
  for (const Tensor& total : totals) {
    old.push_back(body.argument(total.element()));
    outputs.push_back(total.value);
  }
  body.yield(next(body.at(), old));
  return body.run(domain.value, outputs, place);
}

std::vector<mlir::AffineExpr> loop_variables(Builder& builder, std::size_t count) {
  return builder.getMultiDimIdentityMap(count).getResults().vec();
}

Tensor collapse(const Tensor& tensor, llvm::ArrayRef<mlir::ReassociationIndices> groups) {
  return {*tensor.builder,
          tensor.builder->create<mlir::tensor::CollapseShapeOp>(tensor.value, groups)};
}

Tensor slice(const Tensor& whole, const Terms& offsets, const Terms& sizes) {
  return {*whole.builder, whole.builder->create<mlir::tensor::ExtractSliceOp>(
                              whole.value, folded(offsets), folded(sizes), unit_strides(whole))};
}

Tensor insert(const Tensor& whole, const Tensor& piece, const Terms& offsets) {
  Builder& builder = *whole.builder;
  const auto sizes = mlir::tensor::getMixedSizes(builder, builder.getLoc(), piece.value);
  return {builder, builder.create<mlir::tensor::InsertSliceOp>(
                       piece.value, whole.value, folded(offsets), sizes, unit_strides(whole))};
}

Tensor pad(const Tensor& inner, llvm::ArrayRef<std::int64_t> padding, Term value) {
  if (llvm::all_of(padding, [](std::int64_t count) { return count == 0; })) return inner;
  Terms shape;
  Terms offsets;
  for (const auto [i, size] : llvm::enumerate(inner.shape)) {
    shape.push_back(size + (padding[2 * i] + padding[2 * i + 1]));
    offsets.push_back(size.like(padding[2 * i]));
  }
  return insert(filled(shape, value), inner, offsets);
}

}  // namespace synapse::frontend::tosa
