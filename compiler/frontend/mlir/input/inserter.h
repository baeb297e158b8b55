#pragma once

#include <mlir/IR/PatternMatch.h>

#include <cstdint>
#include <string>

namespace synapse::frontend {

/// Creates operations before one, by name, which spares their dialects' headers.
class Inserter : public mlir::IRRewriter {
 public:
  explicit Inserter(mlir::Operation* op) : IRRewriter(op->getContext()), location_(op->getLoc()) {
    setInsertionPoint(op);
  }

  void load(std::initializer_list<llvm::StringRef> dialects) {
    for (const llvm::StringRef dialect : dialects) getContext()->getOrLoadDialect(dialect);
  }

  mlir::Operation* add(llvm::StringRef name, mlir::ValueRange operands, mlir::TypeRange results,
                       llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
    load({name.split('.').first});
    return create(location_, getStringAttr(name), operands, results, attributes);
  }

  /// The result has the type of the last operand.
  mlir::Value apply(llvm::StringRef name, mlir::ValueRange operands) {
    return add(name, operands, operands.back().getType())->getResult(0);
  }

  mlir::Value convert(llvm::StringRef name, mlir::Value value, mlir::Type type) {
    return value.getType() == type ? value : add(name, value, type)->getResult(0);
  }

  mlir::Value integer(std::int64_t value, mlir::Type type) {
    return add("arith.constant", {}, type, getNamedAttr("value", getIntegerAttr(type, value)))
        ->getResult(0);
  }

  void assert_that(mlir::Value holds, const std::string& claim) {
    add("cf.assert", holds, {}, getNamedAttr("msg", getStringAttr(claim)));
  }

 private:
  mlir::Location location_;
};

}  // namespace synapse::frontend
