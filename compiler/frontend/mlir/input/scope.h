#pragma once

#include <llvm/ADT/DenseMap.h>
#include <mlir/IR/AffineMap.h>
#include <mlir/IR/OpDefinition.h>

#include "compiler/frontend/mlir/input/view.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend {

/// What the MLIR values seen so far stand for.
struct Scope {
  Body body;
  llvm::DenseMap<mlir::Value, Scalar> scalars;
  llvm::DenseMap<mlir::Value, View> views;
  llvm::DenseMap<mlir::Operation*, View> globals;

  Scalar scalar(mlir::Value value) const;
  /// Makes each of `to` stand for what its partner does, all at once.
  void pass(mlir::ValueRange from, mlir::ValueRange to);
  Subscripts list(mlir::ValueRange values) const;
  View view(mlir::Value value) const;
  OrRefusal<Scalar> evaluate(mlir::AffineExpr expression, const Subscripts& operands,
                             unsigned dimensions);
  OrRefusal<Subscripts> evaluate(mlir::AffineMap map, mlir::ValueRange operands);
  /// An integer or float attribute.
  Scalar literal(mlir::Attribute value, ir::Type type);
};

/// On an `scf.if`: its results matter only where its longer side runs.
constexpr llvm::StringLiteral kGuardAttribute = "synapse.guard";
/// The values that stand for those results, if the operation has that attribute.
std::optional<mlir::ValueRange> guarded_values(mlir::Operation* branch);

/// These return false for an operation that is not of their kind. What more constants could cure
/// is a refusal, so that the loops around it can be unrolled; other bad input throws.
bool import_arithmetic(Scope& scope, mlir::Operation* op);
OrRefusal<bool> import_memory(Scope& scope, mlir::Operation* op);

/// Little-endian, with a byte for an i1.
std::vector<std::byte> element_bytes(mlir::DenseElementsAttr values, ir::Type type);

/// Refuses all but ranked memrefs whose layout allows row-major storage.
mlir::MemRefType row_major_type(mlir::Type type);

}  // namespace synapse::frontend
