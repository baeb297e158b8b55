#include "compiler/mlir/input/expand.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Linalg/IR/LinalgInterfaces.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/SCF/Transforms/Transforms.h>
#include <mlir/Dialect/Tensor/Transforms/Transforms.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include <map>

namespace synapse::frontend {
namespace {

const std::map<std::string_view, std::string_view> kLibraryFunctions = {
    {"ceil", "math.ceil"},     {"cos", "math.cos"},   {"erf", "math.erf"},
    {"exp", "math.exp"},       {"fabs", "math.absf"}, {"floor", "math.floor"},
    {"fmax", "arith.maxnumf"}, {"log", "math.log"},   {"fmin", "arith.minnumf"},
    {"pow", "math.powf"},      {"sin", "math.sin"},   {"sqrt", "math.sqrt"},
    {"tanh", "math.tanh"}};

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

 private:
  mlir::Location location_;
};

void expand_update(Inserter& inserter, mlir::memref::AtomicRMWOp update) {
  const mlir::Location location = update.getLoc();
  const mlir::Value old =
      inserter.create<mlir::memref::LoadOp>(location, update.getMemref(), update.getIndices());
  mlir::Value value = update.getValue();
  if (update.getKind() != mlir::arith::AtomicRMWKind::assign) {
    value = mlir::arith::getReductionOp(update.getKind(), inserter, location, old, value);
  }
  if (!value) fail(update, "write this update as a load and a store");
  inserter.create<mlir::memref::StoreOp>(location, value, update.getMemref(), update.getIndices());
  inserter.replaceOp(update, old);
}

void expand_operation(mlir::Operation* op) {
  Inserter inserter(op);
  const std::string_view name = name_of(op);
  const mlir::TypeRange types = op->getResultTypes();
  if (auto whole = llvm::dyn_cast<mlir::linalg::AggregatedOpInterface>(op);
      whole && !types.empty()) {
    inserter.load({"math"});
    const auto parts = whole.decomposeOperation(inserter);
    if (mlir::succeeded(parts)) inserter.replaceOp(op, *parts);
  } else if (name == "tensor.concat") {
    mlir::RewritePatternSet patterns(op->getContext());
    mlir::tensor::populateDecomposeTensorConcatPatterns(patterns);
    (void)mlir::applyOpPatternsAndFold(op, std::move(patterns));
  } else if (auto loop = llvm::dyn_cast<mlir::scf::WhileOp>(op)) {
    if (mlir::failed(mlir::scf::upliftWhileToForLoop(inserter, loop))) {
      fail(op, "an scf.while must count up to a bound; loop to a limit, and guard with scf.if");
    }
  } else if (auto update = llvm::dyn_cast<mlir::memref::AtomicRMWOp>(op)) {
    expand_update(inserter, update);
  } else if (name == "math.fpowi") {
    const mlir::Value exponent =
        inserter.add("arith.sitofp", op->getOperand(1), types)->getResult(0);
    inserter.replaceOp(op, inserter.add("math.powf", {op->getOperand(0), exponent}, types));
  } else if ((name == "llvm.mlir.undef" || name == "ub.poison") && types[0].isIntOrIndexOrFloat()) {
    const mlir::NamedAttribute zero =
        inserter.getNamedAttr("value", inserter.getZeroAttr(types[0]));
    inserter.replaceOp(op, inserter.add("arith.constant", {}, types, zero));
  }
}

}  // namespace

void replace_library_calls(mlir::Operation* function) {
  function->walk([](mlir::Operation* op) {
    if (name_of(op) != "func.call" || op->getNumResults() != 1) return;
    const auto callee = op->getAttrOfType<mlir::FlatSymbolRefAttr>("callee");
    if (!mlir::SymbolTable::lookupNearestSymbolFrom(op, callee)->getRegion(0).empty()) return;
    const mlir::Type type = op->getResult(0).getType();
    llvm::StringRef name = callee.getValue();
    if (!type.isF64() && !(type.isF32() && name.consume_back("f"))) return;
    const auto known = kLibraryFunctions.find(name);
    const unsigned operands = name == "pow" || name == "fmax" || name == "fmin" ? 2 : 1;
    if (known == kLibraryFunctions.end() ||
        !llvm::equal(op->getOperandTypes(), std::vector(operands, type))) {
      return;
    }
    Inserter inserter(op);
    inserter.replaceOp(op, inserter.add(known->second, op->getOperands(), type));
  });
}

void expand_operations(mlir::Operation* function) { function->walk(expand_operation); }

void carry_in_place(mlir::Operation* function) {
  function->walk([](mlir::scf::ForOp loop) {
    mlir::Operation* yield = loop.getBody()->getTerminator();
    for (auto [given, next] : llvm::zip(loop.getRegionIterArgs(), yield->getOpOperands())) {
      if (!llvm::isa<mlir::MemRefType>(given.getType())) continue;
      mlir::Value source = next.get();
      while (auto inner = source.getDefiningOp<mlir::scf::ForOp>()) {
        source = inner.getTiedLoopInit(llvm::cast<mlir::OpResult>(source))->get();
      }
      if (source != given) Inserter(yield).add("memref.copy", {source, given}, {});
      next.set(given);
    }
  });
}

void assert_equal_sizes(mlir::Operation* function) {
  function->walk([](mlir::linalg::LinalgOp op) {
    if (!op.hasDynamicShape() || !op.hasPureBufferSemantics()) return;
    Inserter inserter(op);
    std::map<unsigned, mlir::Value> sizes;
    for (mlir::OpOperand& operand : op->getOpOperands()) {
      for (const auto [i, result] :
           llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
        const auto loop = llvm::dyn_cast<mlir::AffineDimExpr>(result);
        if (!loop) continue;
        const mlir::Value size =
            inserter.create<mlir::memref::DimOp>(op.getLoc(), operand.get(), i);
        const auto [first, is_new] = sizes.try_emplace(loop.getPosition(), size);
        if (is_new) continue;
        const mlir::Value equal = inserter.create<mlir::arith::CmpIOp>(
            op.getLoc(), mlir::arith::CmpIPredicate::eq, first->second, size);
        const std::string claim = fmt::format("dimension {} of operand {} fits the others of {}", i,
                                              operand.getOperandNumber(), name_of(op));
        inserter.add("cf.assert", equal, {},
                     inserter.getNamedAttr("msg", inserter.getStringAttr(claim)));
      }
    }
  });
}

}  // namespace synapse::frontend
