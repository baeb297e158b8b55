#pragma once

#include "compiler/frontend/mlir/input/inserter.h"
#include "compiler/frontend/mlir/module.h"

namespace synapse::frontend::scalar {

/// In their order, so that a visitor may erase each.
std::vector<mlir::Operation*> operations_named(mlir::Operation* root,
                                               std::initializer_list<std::string_view> names);

/// Creates scalar operations before `op`, and fails at `op` for a type that is no number.
class Emitter : public Inserter {
 public:
  explicit Emitter(mlir::Operation* op) : Inserter(op), op_(op) {}

  mlir::Value constant(mlir::Attribute value, mlir::Type type);
  mlir::Value zero(mlir::Type type) { return constant(getI64IntegerAttr(0), type); }
  mlir::Value truth(bool holds) { return integer(holds ? 1 : 0, getI1Type()); }
  /// A truth value counts as unsigned.
  mlir::Value cast(mlir::Value value, mlir::Type type, bool is_unsigned = false);
  /// `predicate` is spelled as `arith` does, and for floats may lack its `o`.
  mlir::Value compare(llvm::StringRef predicate, mlir::Value lhs, mlir::Value rhs);
  mlir::Value is_true(mlir::Value value);
  mlir::Value select(mlir::Value condition, mlir::Value chosen, mlir::Value other) {
    return apply("arith.select", {condition, chosen, other});
  }

  /// A memref of one element.
  mlir::Value variable(mlir::Value initial);
  mlir::Value read(mlir::Value memref, mlir::ValueRange indices = {});
  void write(mlir::Value value, mlir::Value memref, mlir::ValueRange indices = {});

  /// An operation with empty regions, the first of which the emitter then enters.
  mlir::Operation* enter(llvm::StringRef name, mlir::ValueRange operands, mlir::TypeRange results,
                         int regions, mlir::TypeRange arguments = {});

 private:
  void check_number(mlir::Type type) const;

  mlir::Operation* op_;
};

}  // namespace synapse::frontend::scalar
